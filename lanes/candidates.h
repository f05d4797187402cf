/* What there is to plan: the manifest's tests, as a selection sees them. */
#ifndef LANES_CANDIDATES_H
#define LANES_CANDIDATES_H

#include "lanes/manifest.h"

/*
 * A new array of the affected Candidates, or with `everything` of all. Without traces, those are the
 * manifest's. It must not outlast the manifest or the selection.
 */
GArray *candidates_find(const Manifest *manifest, const Selection *selection, bool everything);

#endif
