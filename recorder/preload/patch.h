/* Applies a plan to a module that is loaded but whose code has not run yet. */
#ifndef RECORDER_PRELOAD_PATCH_H
#define RECORDER_PRELOAD_PATCH_H

#include "recorder/preload/notes.h"
#include "recorder/preload/plans.h"
#include "schemas/dump_format.h"

typedef struct {
    Plan plan;
    uintptr_t bias;                  /* what the loader added to the file's addresses */
    uint8_t *hooks, *probes, *marks; /* the stubs; kept for when the module is loaded again */
    uint32_t counters_id;            /* 0 if it has no probes */
} Patches;

/* Returns why the module's system calls will go unseen, if they will. Failed probes only clear the id. */
Dump__Cause patch_apply(Patches *patches);

/* Sets the marks, after patch_apply() and before there are threads. False if it cannot. */
bool patch_apply_marks(Patches *patches);

/* Counts an entry for a mark that has taken the place of a probe. */
void patch_count(const Patches *patches, uint32_t counter);

/*
 * Notes the functions that were entered, and clears their counters. A probe that has retired counts as
 * entered until it can be put back, which `may_rearm`, unless it is NULL, is asked about.
 */
void patch_take_hits(const Patches *patches, Notes *notes, bool (*may_rearm)(void));

/* How many of the module's functions have been entered. */
uint64_t patch_count_hits(const Patches *patches);

/* If `stub` lies in one of these probes, takes that probe out and returns true. */
bool patch_retire(const Patches *patches, uintptr_t stub);

/* From now on probes stay where they are: the program changes its own code, or forbids system calls. */
void patch_stop_retiring(void);

#endif
