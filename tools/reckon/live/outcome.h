/* What a run came to: what was chosen, what that saved, and whether a choice was wrong. */
#ifndef TOOLS_RECKON_LIVE_OUTCOME_H
#define TOOLS_RECKON_LIVE_OUTCOME_H

#include "core/base/json.h"
#include "tools/reckon/live/decider.h"

typedef struct {
    Evidence row;
    GHashTable *decisions;                            /* by the test's name; the decider owns the values */
    guint absent_tests, skipped_tests, skipped_cases; /* in a live run, those that really were */
    double saved_seconds;
    bool is_first; /* there was no store */
} Outcome;

/* Fills in all of the row but its time, key, ladder, fingerprints and seconds of reckon's own. */
void outcome_find(Outcome *outcome, Decider *decider, const GArray *results);
void outcome_clear(Outcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)

/* Two or three lines, to standard error. */
void outcome_say(const Outcome *outcome);

json_t *outcome_json(const Outcome *outcome);

#endif
