/* The row that each completed `reckon run` stores, by which a team can tell whether to trust skipping. */
#ifndef CORE_STORE_EVIDENCE_H
#define CORE_STORE_EVIDENCE_H

#include "core/base/base.h"
#include "core/base/digest.h"

enum { RULE_COUNT = 9 };

typedef struct {
    guint tests;
    double seconds;
} Amount;

typedef struct {
    uint64_t time; /* nanoseconds since 1970; it also tells rows apart */
    bool is_enforced, is_full;
    Amount all, by_function, by_module;
    double by_function_share;   /* by_function.tests, with a test counted by the share of its cases that were
                                   chosen */
    guint rules[RULE_COUNT];    /* how many tests each rule chose */
    guint complete;             /* tests whose trace is */
    guint held_by_child;        /* tests that were chosen only for a child that could not be traced */
    guint failures;             /* of tests, or of their cases where those are known */
    GPtrArray *misses;          /* owned ids: the failures that had not been chosen */
    char *ladder;               /* why everything had to run; or "" */
    Digest predicted, recorded; /* fingerprints */
    double selection_seconds, analysis_seconds;
} Evidence;

/* One for a run that starts now. */
Evidence evidence_new(const char *ladder);
void evidence_clear(Evidence *row);

/* An array that owns its rows' members. */
GArray *evidence_rows_new(void);
void evidence_append_copy(GArray *rows, const Evidence *row);

/* "shadow", "live" or "full". */
const char *evidence_mode(const Evidence *row);

/* "safe", "unsafe skips seen", "full suite", "unverifiable" or "enforced". */
const char *evidence_verdict(const Evidence *row);

/* The share of the failures that had been chosen. Only a run of everything that had failures has one. */
bool evidence_has_recall(const Evidence *row);
double evidence_recall(const Evidence *row);

#endif
