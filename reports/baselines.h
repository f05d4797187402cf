/* Coverage now against coverage on main. */
#ifndef REPORTS_BASELINES_H
#define REPORTS_BASELINES_H

#include "reports/coverage.h"

/* NULL if there is none. */
const Baseline *baseline_at(const History *history, const char *commit, const char *set);

/*
 * Appends a sentence for each set, or one that says why it only reports. False if a set that the change touched
 * has more uncovered functions than `description`, the CI's or the commits' messages accept.
 */
bool baselines_gate(const Selection *selection, const Coverage *coverage, const char *description,
                    GPtrArray *lines);

#endif
