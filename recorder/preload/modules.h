/* The objects that the loader has mapped: notes each one and patches it, before any of its code runs. */
#ifndef RECORDER_PRELOAD_MODULES_H
#define RECORDER_PRELOAD_MODULES_H

#include <link.h>

#include "recorder/preload/system.h"

/* Takes on what is loaded at the start. `program` is the path of the first object. */
void modules_start(const struct r_debug *loader, const char *program);

/* Catches up after dlopen or dlclose. The loader's lock is held. */
void modules_update(void);

/* Notes how many functions have been entered, so that damage to the counters shows. */
void modules_seal(void);

/* Whether any probed code lies in the range. */
bool modules_have_probes_in(uintptr_t start, size_t size);

/* Called from entry.S when a probe has become hot. */
void modules_retire_probe(uintptr_t stub);

#endif
