/* What analyze is told about a run, and what it tells of one. */
#ifndef ANALYZER_EXCHANGE_H
#define ANALYZER_EXCHANGE_H

#include "core/runner/runner.h"
#include "core/store/store.h"

/* What `reckon run` told a process to skip. */
typedef struct {
    const char *test;
    const char *run_key, *suite; /* of the trace that it went by; NULL for an absent test */
    ResultKind absence;          /* why it is not this lane's; 0 if it is */
    GPtrArray *cases;            /* their names; NULL for the whole test */
    GPtrArray *proven;           /* those of them whose trace verifies */
    GArray *stand_ins;           /* Scope: for the rest, which are other lanes' */
    char *order;                 /* of all its cases, as a FACT_CASE_ORDER names it; or NULL */
    bool runs_no_case;           /* its program starts all the same */
} Skip;

/* What `reckon run` knows already. The tables go by a process's id (uint64_t *). */
typedef struct {
    GHashTable *skips;    /* Skip */
    GHashTable *listings; /* a runner's ListedTests, as it started */
    World *world;         /* with the modules that it has read */
} Told;

/* How one test of a recording did. */
typedef struct {
    char *name;
    char *failed_cases; /* one on each line; empty if the failure is not theirs */
    GArray *starts;     /* uint64_t: the ids of its first processes */
    GArray *pids;       /* uint64_t: of the programs that it ran */
    char *detail;       /* of the cause */
    GHashTable
        *case_seconds; /* the name of each case that ran to its time (double *); NULL unless it is split */
    Verdict verdict;
    Dump__Cause cause;
    bool was_skipped;
    const Skip *skip; /* or NULL */
    double seconds;
} TestResult;

/* An array that owns its TestResults' members. */
GArray *test_results_new(void);

typedef struct {
    guint dumps, traced, failed, incomplete;
    Digest fingerprint;
    GHashTable *modules; /* the caller's set, for the project's modules that tests loaded; or NULL */
    bool set_aside;      /* a damaged store, as the first warning says */
    GArray *results;     /* the caller's, from test_results_new(); or NULL */
    GPtrArray *warnings; /* the caller's list; gets strings for g_free() */
} AnalyzeSummary;

#endif
