/* What is known of shells and other interpreters. Each takes the base name of a program. */
#ifndef CORE_RUNNER_SHELL_H
#define CORE_RUNNER_SHELL_H

#include "core/base/base.h"

bool shell_is_program(const char *name);

/* A shell, or a program such as python3.11 that runs the script that its arguments name. */
bool shell_is_interpreter(const char *name);

/* The commands that a shell was given with -c, or NULL. */
const char *shell_commands(const char *const *arguments);

/* Whether the failure of a program may have kept a shell with these arguments from later commands. */
bool shell_may_stop_early(const char *const *arguments, const char *failed);

/* Appends a word, quoted if a shell would need that. */
void shell_append_word(GString *text, const char *word);

#endif
