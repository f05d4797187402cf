/* The objects that the loader has mapped: notes each one and patches it, before any of its code runs. */
#ifndef RECORDER_PRELOAD_MODULES_H
#define RECORDER_PRELOAD_MODULES_H

#include "recorder/preload/patch.h"

#include <link.h>

#include "recorder/preload/system.h"

typedef struct {
    const void *dynamic; /* tells it from other loaded objects; NULL once it is unloaded */
    uint64_t identity;
    uintptr_t end;
    Patches patches;
    uint8_t *shadow; /* its plan's ranges, as they were at the last cut; NULL before the first */
} Module;

#define EACH_PROBED_MODULE(module) for (Module *module = NULL; (module = modules_next_probed(module));)
Module *modules_next_probed(Module *last);

/* The loaded module that holds an address, or NULL. */
const Module *modules_at(uintptr_t address);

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
