/* From the functions that a process entered to everything in the module that it may have depended on. */
#ifndef CORE_IMAGE_REACH_H
#define CORE_IMAGE_REACH_H

#include "core/image/image.h"

typedef enum {
    REACH_NONE,
    REACH_INCLUDED, /* the hash of whatever refers to it covers it */
    REACH_IMPORTED,
    REACH_WATCHED,
    REACH_UNPROBED, /* code that may have run without a probe noticing */
    REACH_ENTERED
} ReachRole;

/* A walk over one linked image, which must outlive it. It can be restarted, and remembers what it learnt. */
typedef struct Reach Reach;

/* `no_source_spells_nul` says that a string ends at its first NUL, so that less has to be watched. */
Reach *reach_new(Image *image, bool no_source_spells_nul);
void reach_free(Reach *reach);

/* Starts again from what loading the module depends on. */
void reach_restart(Reach *reach);

/* Adds an atom, and whatever it leads to. */
void reach_add(Reach *reach, uint32_t index, ReachRole role);

/* Adds only the code that `index` may lead to without a probe noticing. */
void reach_add_unprobed_from(Reach *reach, uint32_t index);

/* Makes what has been reached so far the base that reach_rewind() goes back to. */
void reach_set_base(Reach *reach);
void reach_rewind(Reach *reach);

/* The atoms (uint32_t) that have got a new role since the restart or the base, in the order found. */
GArray *reach_atoms(const Reach *reach);
ReachRole reach_role(const Reach *reach, uint32_t index);

#endif
