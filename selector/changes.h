/* R7: what the files that differ from a recorded tree mean, beyond what traces can show. */
#ifndef SELECTOR_CHANGES_H
#define SELECTOR_CHANGES_H

#include "core/store/store.h"
#include "core/verify/verify.h"

typedef struct Changes Changes;

/* What has changed since one run. */
typedef struct {
    char *doubt;        /* why tests may now be started that it did not know, or in other ways; or NULL */
    GPtrArray *paths;   /* stored paths that differ, or that the user listed */
    GHashTable *copied; /* a base name to the facts of the changed files that had it */
} RunChanges;

/* `listed` is the user's set of absolute paths. The arguments must outlive the result. */
Changes *changes_new(World *world, const Store *store, Verifier *verifier, GHashTable *listed);
void changes_free(Changes *changes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Changes, changes_free)

/* The Changes own what these return. */
const RunChanges *changes_since(Changes *changes, const Run *run);

/* The stored path of a source that is newer than a module that it feeds, or NULL. */
const char *changes_unbuilt_source(Changes *changes, const char *module);

/* The stored path of a changed file of which this FACT_CONTENT seems to be an old copy, or NULL. */
const char *changes_original_of(Changes *changes, const Run *run, const Fact *fact);

#endif
