/* Finds the test frameworks in a module, and marks their functions. */
#ifndef RECORDER_PLANNER_MARKS_H
#define RECORDER_PLANNER_MARKS_H

#include "core/base/settings.h"
#include "recorder/planner/stubs.h"

/*
 * Adds the stubs, and fills `recipes` with their Marks. `settings` are NULL for a module without probes.
 * True if the module has cases.
 */
bool marks_add(Stubs *stubs, const Settings *settings, GByteArray *recipes);

/* Whether a library exports something that a framework marks, which takes no decoding to see. */
bool marks_may_be_needed(const ElfFile *file);

#endif
