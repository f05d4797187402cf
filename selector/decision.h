/* Whether a test or a case runs, and why. */
#ifndef SELECTOR_DECISION_H
#define SELECTOR_DECISION_H

#include "core/store/store.h"

#define REASON_NEW_LAUNCH "its command or its properties have changed"

typedef struct {
    const char *rule; /* "R1" to "R9" */
    char *detail;
    const Fact *fact; /* that no longer holds, if that is the reason */
} Reason;

/* About a test, or one of its cases. */
typedef struct {
    GArray *reasons;    /* Reason: why all of it must run */
    const Trace *trace; /* the one that verifies, or else the one that the reasons are about; or NULL */
    const Scope *scope; /* of a case that is in that trace */
    GHashTable
        *cases;  /* a name to its Decision, if the test is split; they count only while it has no reasons */
    char *order; /* of those, as a FACT_CASE_ORDER names it; or NULL */
    guint running_cases;
    bool must_start; /* for the sake of its output, even if no case runs */
} Decision;

static inline bool decision_runs(const Decision *decision)
{
    return decision->reasons->len || decision->running_cases;
}

static inline bool decision_runs_all(const Decision *decision)
{
    return decision->reasons->len ||
           (decision->running_cases && decision->running_cases == g_hash_table_size(decision->cases));
}

/* A case that the decision does not know goes with its test. */
bool decision_runs_case(const Decision *decision, const char *name);

Decision *decision_new(void);
void decision_free(Decision *decision);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decision, decision_free)

void decision_add(Decision *decision, const char *rule, const char *format, ...) G_GNUC_PRINTF(3, 4);

void decision_add_reason(Decision *decision, const Reason *reason);

/* Makes `decision` run what `other` runs too. It may take over the other's cases. */
void decision_merge(Decision *decision, Decision *other);

/* A new one with the test's own reasons or, if it has none, the first few of its cases'. */
Decision *decision_summarise(const Decision *decision);

/* An array that owns its Reasons' details. */
GArray *reasons_new(void);

#endif
