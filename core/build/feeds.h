/* Whether a file goes into a module: by the build's rules, the module's own notes, and #include lines. */
#ifndef CORE_BUILD_FEEDS_H
#define CORE_BUILD_FEEDS_H

#include "core/build/graph.h"

typedef enum { FEEDS_NOT, FEEDS_PERHAPS, FEEDS_SURELY } Feeding;

typedef struct Feeds Feeds;

/* `modules` is the set of all that the tests load. The arguments must outlive the result. */
Feeds *feeds_new(const Tree *tree, const BuildGraph *graph, GHashTable *modules);
void feeds_free(Feeds *feeds);

/* Paths are absolute. The file need not exist any more. */
Feeding feeds_module(Feeds *feeds, const char *path, const char *module);

#endif
