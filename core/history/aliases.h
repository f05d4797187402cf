/* Renames, by which a test keeps its history. */
#ifndef CORE_HISTORY_ALIASES_H
#define CORE_HISTORY_ALIASES_H

#include "core/base/project.h"

#define ALIASES_FILE "reckon.aliases"

typedef struct {
    uint64_t until; /* the end of the day of the rename */
    char *from, *to;
} Alias;

/* A new array, oldest first; empty if there is no file. NULL, with an error that names the line, if it is bad.
 */
GArray *aliases_read(const Project *project, GError **error);

/* Today's id for a result of that time. `aliases` may be NULL. The caller frees it. */
char *aliases_follow(const GArray *aliases, const char *id, uint64_t time);

#endif
