/* Which of the project's files are made from which, as far as the build has written that down. */
#ifndef CORE_BUILD_GRAPH_H
#define CORE_BUILD_GRAPH_H

#include "core/build/tree.h"

/* Paths are absolute and resolved. */
typedef struct {
    Project *project;
    GHashTable *products;  /* a path to the set of paths that are made directly from it */
    GHashTable *described; /* the set of products for which the build's own rules name every source */
    GHashTable *resolved;
} BuildGraph;

/* Reads depfiles, and the rules that CMake or meson generated for make or ninja. */
BuildGraph *graph_read(Project *project, const Tree *tree);
void graph_free(BuildGraph *graph);

void graph_add(BuildGraph *graph, const char *source, const char *product);

/* A new set of all that is made from `source`, directly or not. The graph owns the paths. */
GHashTable *graph_products(const BuildGraph *graph, const char *source);

/* Whether ninja would compile or link something in that folder, or cannot say. */
bool graph_ninja_has_work(const char *folder);

#endif
