/* Starts a user's command, for the verbs that do. */
#ifndef TOOLS_RECKON_COMMON_LAUNCH_H
#define TOOLS_RECKON_COMMON_LAUNCH_H

#include "core/base/project.h"

/* A value for LD_PRELOAD: the user's own, and the recorder. The caller frees it. NULL if it cannot be loaded.
 */
char *launch_preload(GError **error);

/* A copy of this process's environment, with REC_ROOT if the recorder would not find the root by itself. */
GStrv launch_environment(const Project *project);

/* For a child that is about to exec: a process group of its own, no input or output, and no core files. */
void launch_hide(void);

/* Returns only on failure, after a message, with the status that a shell would give. */
int launch_exec(char *const *arguments, char *const *environment);

/* The exit status for a status of waitpid(). After a signal it ends this process by the same one. */
int launch_end_as(int status);

#endif
