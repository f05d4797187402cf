/* What a build has yet to do. Nothing is read until a question needs it. */
#ifndef SELECTOR_BUILD_STATE_H
#define SELECTOR_BUILD_STATE_H

#include "core/build/feeds.h"
#include "core/store/store.h"

typedef struct BuildState BuildState;

/* The arguments must outlive the result. Paths are absolute, and the state owns those that it returns. */
BuildState *build_state_new(World *world, const Store *store, const Tree *tree, GHashTable *listed);
void build_state_free(BuildState *state);

/* A source that feeds the module and has changed since the module was linked, or NULL. */
const char *build_state_unbuilt_source(BuildState *state, const char *module);

/* A generated file that is made from `path`, directly or not, and is out of date; or NULL. */
const char *build_state_outdated_product(BuildState *state, const char *path);

/* Whether the build is known to generate something other than compiled code from it. */
bool build_state_generates_from(BuildState *state, const char *path);

/* Whether the build's rules name it at all. */
bool build_state_knows(BuildState *state, const char *path);

/* How surely it feeds some module that a test loads. */
Feeding build_state_feeds_tests(BuildState *state, const char *path);

#endif
