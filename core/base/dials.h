/* Every number that a user may tune. `reckon dials` prints this table, and reckon.ini overrides it. */
#ifndef CORE_BASE_DIALS_H
#define CORE_BASE_DIALS_H

#include "core/base/base.h"

/* The section of reckon.ini, the name, the default, the unit and the reason. A "share" is at most 1. */
/* clang-format off */
#define DIALS(DIAL) \
    DIAL(dials, history_days, 60, "days", "flakes and churn count for so long, and a test that is gone is kept") \
    DIAL(dials, history_results, 4e6, "results", "past this the oldest passes are dropped, to bound the store") \
    DIAL(dials, flake_half_life, 200, "runs", "a test that was fixed earns its way back") \
    DIAL(dials, outage_sources, 5, "sources", "so many failing at once is the machines' fault, and no catch") \
    DIAL(dials, outage_minutes, 60, "minutes", "what counts as at once") \
    DIAL(dials, cost_days, 7, "days", "older durations are of other code") \
    DIAL(dials, cost_percentile, 0.9, "share", "a lane should overrun seldom") \
    DIAL(dials, unknown_cost, 1, "seconds", "of a test, when no test has a known one") \
    DIAL(dials, local_catch, 2, "catches", "a fault that never left a laptop is the cheapest to fix") \
    DIAL(dials, pr_catch, 1, "catches", "the unit") \
    DIAL(dials, main_catch, 1.5, "catches", "such a fault got past a pull request") \
    DIAL(dials, catch_saturation, 2, "catches", "so many give half of the record") \
    DIAL(dials, catch_half_life, 120, "days", "code moves on") \
    DIAL(dials, catch_floor, 0.3, "share", "an old catch never counts for nothing") \
    DIAL(dials, source_saturation, 2, "sources", "so many give half of the breadth") \
    DIAL(dials, churn_half_life, 14, "days", "recent failures show where the work is") \
    DIAL(dials, base_score, 0.05, "share", "a test that never failed still has a chance") \
    DIAL(dials, record_weight, 0.55, "share", "past catches predict best") \
    DIAL(dials, breadth_weight, 0.25, "share", "a test that catches many people guards shared code") \
    DIAL(dials, churn_weight, 0.15, "share", "failures that are no catches say least") \
    DIAL(dials, flake_threshold, 0.05, "share", "under a budget, a flakier test is withheld") \
    DIAL(dials, repeats, 2, "runs", "extra runs of a flaky test") \
    DIAL(dials, score_share, 0.6, "share", "of a budget goes to the best tests") \
    DIAL(dials, density_share, 0.25, "share", "goes to the best for their time; the rest, to those that ran longest ago") \
    DIAL(dials, split_share, 0.25, "share", "of a lane: a smaller program is not worth starting twice") \
    DIAL(dials, calibration_lanes, 5, "lanes", "fewer say too little about how fast lanes are") \
    DIAL(dials, unschedulable_factor, 2, "times", "tests that fit no lane have grown so much, in an unhealthy model") \
    DIAL(dials, unschedulable_growth, 20, "tests", "and by so many") \
    DIAL(dials, overrun_share, 0.15, "share", "of lanes may overrun unexpectedly") \
    DIAL(dials, overrun_lanes, 20, "lanes", "fewer say too little about overruns") \
    DIAL(dials, drift_factor, 2, "times", "spent over planned may be off by so much, either way") \
    DIAL(gate, selective_runs, 100, "runs", "enough changes to meet the unusual ones") \
    DIAL(gate, full_runs, 10, "runs", "only these measure recall") \
    DIAL(gate, days, 14, "days", "long enough to meet an update of the machines") \
    DIAL(gate, misses, 0, "misses", "an unexplained one is a fault") \
    DIAL(gate, recall, 1, "share", "every failure must have been selected") \
    DIAL(gate, function_mutants, 50, "mutants", "they test the traces") \
    DIAL(gate, data_mutants, 5, "mutants", "they test the hashes") \
    DIAL(gate, eligible_runs, 0.95, "share", "of runs must have complete traces") \
    DIAL(gate, complete_traces, 0.99, "share", "of a run's tests, for it to count as such") \
    DIAL(gate, harmless_predictions, 0.05, "share", "of runs may find another fingerprint than they expected") \
    DIAL(gate, selection_seconds, 1, "seconds", "at the 95th percentile; more is noticed") \
    DIAL(gate, payoff, 0.5, "share", "of what module-level selection runs; more is not worth it")
/* clang-format on */

#define DIAL_MEMBER(section, name, ...) double name;

typedef struct {
    DIALS(DIAL_MEMBER)
} Dials;

typedef struct {
    const char *section, *name, *unit, *reason;
    size_t offset;
} Dial;

/* It ends with one that has no name. */
extern const Dial dial_table[];
extern const Dials usual_dials;

double dial_get(const Dials *dials, const Dial *dial);
bool dial_is_share(const Dial *dial);

/* False, and nothing changes, if the dial cannot have that value. */
bool dial_set(Dials *dials, const Dial *dial, double value);

/* NULL if there is none. Letter case does not matter. */
const Dial *dial_named(const char *section, const char *name);

#endif
