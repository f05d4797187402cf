/* The rules that apply to tests and cases alike, and what they remember from one to the next. */
#ifndef SELECTOR_RULES_H
#define SELECTOR_RULES_H

#include "selector/changes.h"
#include "selector/decision.h"
#include "selector/unstable_reach.h"

typedef struct {
    World *world;
    Store *store;
    Verifier *verifier;
    Changes *changes; /* owned */
    bool by_module;
    bool is_live; /* the test is about to start, so the build has done its part */
    uint64_t now;
    GHashTable *listings; /* a FACT_CASE_PROGRAM to its list of cases, or to NULL */
    UnstableReach unstable_reach;
} Rules;

/* A test as one suite would start it today. */
typedef struct {
    const char *name;
    const Test *last; /* how it did the last time, or NULL */
    Digest launch;
    bool is_listed;          /* its runner has just said how it starts it */
    const GPtrArray *traces; /* those that may count, or NULL for all of its name */
} Upcoming;

/* Starts reading the modules that have been rebuilt since the latest run. */
void rules_read_ahead(const Rules *rules);

/* Whether even a live run needs `changes`. */
bool rules_need_changes(const Rules *rules);

/* Each adds its reasons to the decision. `shared` are the trace's own facts. */
void rules_check_age(const Rules *rules, uint64_t time, Decision *decision);
void rules_check_settings(const Rules *rules, const Trace *trace, const char *id, Decision *decision);
void rules_check_facts(const Rules *rules, const Trace *trace, const GPtrArray *shared, const GPtrArray *facts,
                       Decision *decision);

/* The caller sets `changes` and the flags. */
void rules_init(Rules *rules, World *world, Store *store);
void rules_clear(Rules *rules);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rules, rules_clear)

#endif
