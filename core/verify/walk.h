/* A walk over the static graph of the modules of one process: from atom to atom, and through imports. */
#ifndef CORE_VERIFY_WALK_H
#define CORE_VERIFY_WALK_H

#include "core/verify/modules.h"

typedef struct {
    uint32_t module, atom; /* `atom` is NO_ATOM if there is no such place */
} Place;

/* A global that some code refers to. */
typedef struct {
    const char *name;
    unsigned use;      /* GLOBAL_ bits */
    bool is_like_heap; /* the recorder cannot tell whether it has changed */
} GlobalUse;

typedef struct Walk Walk;

/* Over the project's modules that have an image, given by their stored paths. modules_trim() must wait for its
 * end. */
Walk *walk_new(World *world, const GPtrArray *subjects);
Walk *walk_of_trace(World *world, const GPtrArray *facts);
void walk_free(Walk *walk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Walk, walk_free)

guint walk_module_count(const Walk *walk);
Image *walk_image(const Walk *walk, uint32_t module);

/* UINT32_MAX if it is none of the walk's. */
uint32_t walk_module(const Walk *walk, const char *subject);

/* The atom that a fact about a function names. */
Place walk_find(const Walk *walk, const Fact *fact);

/* Numbers all places, from 0 up to but not including the number of {walk_module_count(), 0}. */
size_t walk_number(const Walk *walk, Place place);

/* Forgets what has been added. */
void walk_restart(Walk *walk);

/* Queues a place, unless that was done since the restart. */
void walk_add(Walk *walk, Place place);
bool walk_next(Walk *walk, Place *place);

/* Where a reference of the atom at `from` leads. */
Place walk_target(Walk *walk, Place from, const Reference *reference);

/* Appends a GlobalUse for each global that the atom itself refers to. */
void walk_find_uses(Walk *walk, Place place, GArray *uses);

/* See global_name(). Equal names are one pointer, which is never freed. */
const char *walk_global(Walk *walk, Place place);

static inline Atom *walk_atom(const Walk *walk, Place place)
{
    return image_atom(walk_image(walk, place.module), place.atom);
}

#endif
