/* Watches a command's system calls with ptrace, and relies on nothing that the recorder does. */
#ifndef TOOLS_RECKON_CHECKS_WITNESS_H
#define TOOLS_RECKON_CHECKS_WITNESS_H

#include "core/base/base.h"

typedef struct {
    uint64_t pid;
    uint64_t program_pid; /* of the process that last made an exec; for a forked child, an ancestor */
    const char *call;
    char *path;       /* absolute, with no "." or ".."; or NULL */
    bool is_loading;  /* before the recorder was there */
    GPtrArray *stack; /* of texts; NULL for a call that looked ordinary */
} Sighting;

/*
 * Runs the command out of sight. `recorder` is the path of librec.so, whose own calls do not count. Returns an
 * array that owns its Sightings' members; NULL, with an error, if it cannot trace or is ended early.
 */
GArray *witness_watch(char *const *arguments, char *const *environment, const char *recorder, double seconds,
                      GError **error);

#endif
