/* Acts on the marks of a plan: finds a case's name and outcome, cuts at its boundaries, and skips it if told
 * to. */
#ifndef RECORDER_PRELOAD_MARKS_H
#define RECORDER_PRELOAD_MARKS_H

#include "recorder/preload/registers.h"
#include "schemas/plan_format.h"

/* At the entry of a marked function. It may change the registers, and where the program goes on. */
void marks_observe(const HookData *hook, Registers *registers);

/* Called from entry.S when a function that a mark wraps has returned. */
void marks_observe_return(Registers *registers);

#endif
