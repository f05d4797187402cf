/* Applies a plan to a module that is loaded but whose code has not run yet. */
#ifndef RECORDER_PRELOAD_PATCH_H
#define RECORDER_PRELOAD_PATCH_H

#include "recorder/preload/plans.h"
#include "schemas/dump_format.h"

typedef struct {
    Plan plan;
    uintptr_t bias;          /* what the loader added to the file's addresses */
    uint8_t *hooks, *probes; /* the stubs; kept for when the module is loaded again */
    uint32_t counters_id;    /* 0 if it has no probes */
} Patches;

/* Returns why the module's system calls will go unseen, if they will. Failed probes only clear the id. */
Dump__Cause patch_apply(Patches *patches);

/* How many of the module's functions have been entered. */
uint64_t patch_count_hits(const Patches *patches);

/* If `stub` lies in one of these probes, takes that probe out for good and returns true. */
bool patch_retire(const Patches *patches, uintptr_t stub);

/* From now on probes stay where they are: the program changes its own code, or forbids system calls. */
void patch_stop_retiring(void);

#endif
