/*
 * Data that an address may stand for although it does not land there. Compilers turn `table[i - 1]` into
 * `(table - 1)[i]`, and a reference into the middle of a literal cuts it in two. Such neighbours are
 * watched as the recorded binary had them; hashing them in would change hashes whenever data moves.
 */
#ifndef CORE_IMAGE_WATCH_H
#define CORE_IMAGE_WATCH_H

#include "core/image/image.h"
#include "core/image/units.h"

typedef enum {
    WATCH_NEAR,    /* only the listed atoms */
    WATCH_ORPHANS, /* also every table that no reference lands in */
    WATCH_TABLES   /* also every table */
} WatchRange;

/* Appends to `atoms` (uint32_t) the neighbours that the references of one atom may mean. */
WatchRange watch_neighbours(const Image *image, const Units *units, uint32_t index, GArray *atoms);

/* Whether `range` covers a data atom. */
bool watch_covers(const Image *image, WatchRange range, const Atom *atom);

#endif
