/* Decides about the cases of one trace whose own facts hold. Private to the selector. */
#ifndef SELECTOR_CASES_H
#define SELECTOR_CASES_H

#include "core/verify/walk.h"
#include "selector/roster.h"

typedef struct {
    GArray *reasons; /* why what it holds can no longer be trusted; or NULL */
    bool is_pulled;  /* it holds, and has to run for the sake of another */
} ScopeState;

typedef struct {
    const Rules *rules;
    const Trace *trace;
    const GPtrArray *facts; /* the trace's own */
    ScopeState *states;     /* by scope */
    GPtrArray *heirs;       /* see scopes_find_heirs() */
    GArray *news;           /* uint32_t: the scopes that have got reasons or have been pulled, in that order */
    GArray *additions;      /* the roster's */
    bool has_new_cases;
} Cases;

/* Fills in the decision's `cases`, or adds a reason why the whole test must run. */
void cases_decide(const Rules *rules, const Upcoming *test, const GPtrArray *facts, Decision *decision);

/* Gives a scope a reason, and with it all that inherit it. It takes over `detail`. */
void cases_distrust(Cases *cases, uint32_t scope, const char *rule, char *detail);

/* Makes the cases run that a scope is or inherits. `why` is copied. */
void cases_pull(Cases *cases, uint32_t scope, const char *why);

/* From new_links.c: adds the cases that code which is going to run may now have a global in common with. */
void new_links_follow(Cases *cases);

#endif
