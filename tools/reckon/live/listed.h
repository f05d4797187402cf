/* Today's tests of a runner that is at work. */
#ifndef TOOLS_RECKON_LIVE_LISTED_H
#define TOOLS_RECKON_LIVE_LISTED_H

#include "core/runner/runner.h"

typedef struct {
    GPtrArray *tests;
    GHashTable *by_name, *by_launch;
    bool shows_skips;
} Listed;

/* It takes over the list of ListedTests. */
Listed *listed_new(GPtrArray *tests);
void listed_free(Listed *listed);

/* Whether each test that the runner starts in the same way as this one is among `by_name`. */
bool listed_knows_twins(const Listed *listed, const ListedTest *test, GHashTable *by_name);

/* A new table from names to those of the traces that are of this runner's tests or, for NULL, of no such
 * runner's. */
GHashTable *listed_group_traces(const GPtrArray *traces, const Listed *listed);

#endif
