/* What `reckon mutate` and `reckon census` have done to a test's process. Nothing else reaches this. */
#ifndef RECORDER_PRELOAD_TRIALS_H
#define RECORDER_PRELOAD_TRIALS_H

#include "schemas/answer_format.h"

/* Keeps the pointer, and limits the process's time: a mutant may loop, or wait, for ever. */
void trials_begin(const Mutation *wanted);

/* Does nothing unless this is the mutation's module. */
void trials_mutate(uint64_t identity, uintptr_t bias);

/*
 * Puts the folder in the root's place, for this process and its children alone. Where the kernel allows no such
 * mount, it only changes to the same working directory in that folder.
 */
void trials_move_out(const char *bare_root);

#endif
