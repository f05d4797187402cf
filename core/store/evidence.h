/* What a team can judge skipping by: a row for each completed `reckon run`, and the mutants measured. */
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
    GPtrArray *flaky_misses;    /* likewise, but known to be flaky; they are not among `misses` or `failures` */
    char *ladder;               /* why everything had to run; or "" */
    Digest predicted, recorded; /* fingerprints */
    double selection_seconds, analysis_seconds;
} Evidence;

typedef struct {
    uint64_t time;
    uint32_t seed;
    bool is_data;
    char *name;   /* empty to say that no other mutant of its kind was left to try */
    char *misses; /* one id on each line */
} MeasuredMutant;

/* An array that owns its MeasuredMutants' members. */
GArray *evidence_mutants_new(void);
void evidence_append_mutant(GArray *mutants, const MeasuredMutant *mutant);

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
