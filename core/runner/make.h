/* What is known of make. */
#ifndef CORE_RUNNER_MAKE_H
#define CORE_RUNNER_MAKE_H

#include "core/base/base.h"

/* By the base name of the program. ninja counts: it too starts one line at a time, and judges it. */
bool make_is_program(const char *name);

/* A script or a step of automake, libtool or CMake, which may run the project's programs and is no test. */
bool make_is_build_step(const char *const *arguments);

/* Whether the arguments tell it to go on after a failure. */
bool make_keeps_going(const char *const *arguments);

/* Appends the arguments that say what to make, and leaves out those that only say how. */
void make_append_goals(GString *text, const char *const *arguments);

/* By its name alone. */
bool make_is_makefile(const char *path);

/* A makefile that the compiler writes. It changes with the sources, and names no tests. */
bool make_is_depfile(const char *path);

#endif
