/* Decides about one test. Private to the selector. */
#ifndef SELECTOR_RULES_H
#define SELECTOR_RULES_H

#include "selector/changes.h"
#include "selector/selection.h"

typedef struct {
    World *world;
    Store *store;
    Verifier *verifier;
    Changes *changes;
    bool by_module;
    uint64_t now;
} Rules;

/* A test as one suite would start it today. */
typedef struct {
    const char *name;
    const Test *last; /* how it did the last time, or NULL */
    Digest launch;
    bool is_listed; /* its runner has just said how it starts it */
} Upcoming;

/* Adds to `decision` the reasons why it must run, if there are any. */
void rules_apply(const Rules *rules, const Upcoming *test, Decision *decision);

void decision_add(Decision *decision, const char *rule, const char *format, ...) G_GNUC_PRINTF(3, 4);
GArray *reasons_new(void);

#endif
