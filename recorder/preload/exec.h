/* Follows the process tree: notes each exec, and makes it with the recorder in the new program. */
#ifndef RECORDER_PRELOAD_EXEC_H
#define RECORDER_PRELOAD_EXEC_H

#include "recorder/preload/system.h"

typedef struct {
    int folder, flags;
    const char *path;
    char *const *arguments, *const *environment;
} Exec;

/*
 * Returns only if the exec failed or was not tried; the program's own call then runs, and gets its own
 * error. It may be called in a vfork child, so it changes no memory that the parent would notice.
 */
void exec_observe(Exec exec);

/* From now on children get the environment that they were given and no recorder. */
void exec_stop_following(void);

#endif
