/* The cases that a program has today, which may not be those of its trace. Private to the selector. */
#ifndef SELECTOR_ROSTER_H
#define SELECTOR_ROSTER_H

#include "selector/rules.h"

/* What a new or changed entry in a list of cases leads to. */
typedef struct {
    const char *subject;
    uint32_t atom; /* or NO_ATOM */
} Addition;

typedef struct {
    GHashTable *names;
    GArray *additions;
    char *order;       /* as a FACT_CASE_ORDER names it; NULL if that is not known */
    const char *doubt; /* why the whole program must run, or NULL */
} Roster;

/* `facts` are the trace's own, and `known` is its scopes_index_cases(). */
Roster roster_find(const Rules *rules, const Trace *trace, const GPtrArray *facts, GHashTable *known);
void roster_clear(Roster *roster);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Roster, roster_clear)

/* The names that a FACT_CASE_PROGRAM lists today, or NULL. The rules own them. */
const GPtrArray *roster_ask(const Rules *rules, const Fact *program);

#endif
