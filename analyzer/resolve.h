/* Follows a recorded path as the kernel did, one component at a time. */
#ifndef ANALYZER_RESOLVE_H
#define ANALYZER_RESOLVE_H

#include "core/verify/world.h"

typedef struct {
    World *world;
    GHashTable *own;   /* paths that the test made, each to its target if it is a link, else to ""; or NULL */
    GPtrArray *passed; /* gets the links on the way, and the folders that ".." stepped out of; or NULL */
} Resolver;

/*
 * The path that an absolute one leads to, which the caller frees. Under a process's own folder in /proc it
 * stops resolving, and gives "/proc/self/...".
 */
char *resolve_path(const Resolver *resolver, const char *path, bool follow_last);

/* The key of `set` that is `path` or a folder above it, or NULL. */
const char *resolve_find_above(GHashTable *set, const char *path);

#endif
