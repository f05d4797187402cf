/* Puts tests into lanes. Private to the planner. */
#ifndef LANES_PACKING_H
#define LANES_PACKING_H

#include "lanes/manifest.h"

/* Its lists, and the plan's, point to the Candidates that it was made from. */
typedef struct {
    GPtrArray *tests, *repeats;
    GHashTable *started; /* the set of programs that it has cases of */
    double seconds;
} Lane;

/* Candidates that go into one lane. Only cases of one program are ever together. */
typedef struct {
    GPtrArray *members;
    const Candidate *first; /* by id */
    double cost, score, last_run;
    double rank; /* for sorting */
    bool is_mandatory;
} Bundle;

/* A new list that owns the bundles of a list of Candidates. A program that costs under `whole_below` is one. */
GPtrArray *bundles_make(const GPtrArray *candidates, double whole_below);

/* By falling rank, and then by id. */
void bundles_sort(GPtrArray *bundles);

/* A new list that owns so many empty Lanes. */
GPtrArray *lanes_new(guint count, double every_lane);

/* What the bundle would add to the lane's time. */
double lane_price(const Lane *lane, const Bundle *bundle);
void lane_add(Lane *lane, const Bundle *bundle);

/* The cheapest lane with room, and of those the emptiest; NULL if none has room. */
Lane *lanes_find_room(const GPtrArray *lanes, const Bundle *bundle, double room);

/* Places all of a list of Candidates, longest first. `budget` is 0 if there is none. */
void lanes_pack(const GPtrArray *lanes, const GPtrArray *candidates, const Dials *dials, double budget);

double lanes_longest(const GPtrArray *lanes);

#endif
