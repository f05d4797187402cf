/* The call stack of a thread that ptrace has stopped. */
#ifndef TOOLS_RECKON_CHECKS_STACK_H
#define TOOLS_RECKON_CHECKS_STACK_H

#include "core/base/base.h"

/* A list that owns one text for each frame, innermost first. The recorder's own frames are left out. */
GPtrArray *stack_read(pid_t thread, const char *recorder);

/* The file that is mapped at an address of the thread, or "". The caller frees it. Sets its range, if given. */
char *stack_mapped_file(pid_t thread, uint64_t address, uint64_t range[2]);

#endif
