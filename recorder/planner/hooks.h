/* Chooses where a module is hooked: its relevant system calls, and a few entries of the C library. */
#ifndef RECORDER_PLANNER_HOOKS_H
#define RECORDER_PLANNER_HOOKS_H

#include "recorder/planner/stubs.h"
#include "schemas/dump_format.h"

/* Returns the cause if the module can make a relevant call that no hook will see. */
Dump__Cause hooks_add(Stubs *stubs);

/* Whether it is a part of glibc whose entries are hooked. Those get no probes. */
bool hooks_is_c_library(const ElfFile *file);

#endif
