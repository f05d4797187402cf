/* Assembles one part of a plan: the stubs that patched sites jump to. */
#ifndef RECORDER_PLANNER_STUBS_H
#define RECORDER_PLANNER_STUBS_H

#include "core/image/image.h"
#include "schemas/plan_format.h"

typedef struct {
    const Image *image;
    GArray *patches; /* PlanPatch */
    GArray *fixups;  /* uint32_t */
    GByteArray *code;
} Stubs;

void stubs_init(Stubs *stubs, const Image *image);
void stubs_clear(Stubs *stubs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stubs, stubs_clear)

/* Adds a probe for every probed function; each counts in the counter of its atom's index. */
void stubs_add_probes(Stubs *stubs);

/*
 * Adds a hook that takes the place of the instructions from `start` to `end`, and calls the observer before
 * the one at the data's site. False, with nothing added, if they do not fit a slot.
 */
bool stubs_add_hook(Stubs *stubs, HookData data, uint64_t start, uint64_t end);

#endif
