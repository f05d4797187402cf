/* The project's files as they are now, less what the build made of them. */
#ifndef CORE_BUILD_TREE_H
#define CORE_BUILD_TREE_H

#include "core/verify/world.h"

/* Paths are absolute. */
typedef struct {
    GHashTable *files;     /* a set: what git does not ignore, and every source file even if it does */
    GHashTable *ignored;   /* the part of `files` that git ignores */
    GPtrArray *rule_files; /* depfiles and generated build rules */
} Tree;

/* Walks the project's folders. Where git cannot be asked, nothing counts as ignored. */
Tree *tree_read(World *world);
void tree_free(Tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tree, tree_free)

/* These go by the extension. A unit is compiled by itself; a source is a unit or a header. */
bool tree_is_unit(const char *path);
bool tree_is_source(const char *path);
bool tree_is_object(const char *path);

/* An object, a library or a program. */
bool tree_is_compiled(const char *path);

#endif
