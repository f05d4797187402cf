/* How well earlier lanes kept to their plans. */
#ifndef LANES_HEALTH_H
#define LANES_HEALTH_H

#include "core/history/record.h"

/* Seconds spent for each second of cost; 1 until there have been enough lanes. */
double health_pace(const History *history, const Viewpoint *view);

/* A new list of sentences, empty if the model is healthy. `fixed_cost` is the most that a lane pays to run one
 * test. */
GPtrArray *health_find_faults(const History *history, const Viewpoint *view, double fixed_cost);

#endif
