/* The parts of a trace that is split into cases. The trace's own facts belong to all of them. */
#ifndef CORE_STORE_SCOPE_H
#define CORE_STORE_SCOPE_H

#include "core/base/base.h"

/* The numbers are stored. */
typedef enum {
    SCOPE_CASE = 0,
    SCOPE_UNTRACED_CASE = 1, /* it runs, whatever its facts say */
    SCOPE_SUITE = 2,         /* set-up and tear-down */
    SCOPE_ONCE = 3,          /* a one-time initializer, or the loading of a module */
    SCOPE_LEFT = 4,          /* something that its parents left changed */
    SCOPE_CACHE = 5,         /* what earlier users of a global may have left on the heap */
    SCOPE_THREAD = 6,        /* a thread or forked child that outlived its case */
    SCOPE_CHILD = 7,         /* a program that was started */
    SCOPE_OVERLAP = 8,       /* a time in which several cases ran */
    SCOPE_END = 9,  /* the code between and after the cases; nothing inherits it, and its parents always run */
    SCOPE_PAST = 10 /* an earlier run of a case, which a skipped case inherits */
} ScopeKind;

typedef struct {
    ScopeKind kind;
    char *name;
    GBytes *packed_facts;
    GArray *parents; /* uint32_t: the indexes of the scopes that it inherits. Those that are cases run when it
                        does */
    uint64_t time;   /* of the run in which it was recorded */
    double seconds;
    int64_t result; /* what a case's function returned */
} Scope;

/* An array that owns its Scopes' members. */
GArray *scopes_new(void);

static inline Scope *scope_at(const GArray *scopes, uint32_t index)
{
    return &g_array_index(scopes, Scope, index);
}

static inline bool scope_is_case(const Scope *scope)
{
    return scope->kind <= SCOPE_UNTRACED_CASE;
}

/* For a case that had to run and was left to another lane. It has no facts. */
static inline bool scope_is_stand_in(const Scope *scope)
{
    return scope->kind == SCOPE_UNTRACED_CASE && !g_bytes_get_size(scope->packed_facts);
}

/* With members of its own, for an array from scopes_new(). */
Scope scope_copy(const Scope *scope);

/* A new table from the name of each case to its index, plus 1. */
GHashTable *scopes_index_cases(const GArray *scopes);

/* Appends to `indexes` (uint32_t) all that those in it inherit, however indirectly, once each. */
void scopes_add_inherited(const GArray *scopes, GArray *indexes);

/* Sets the flag of each scope that inherits one whose flag is set. */
void scopes_mark_heirs(const GArray *scopes, bool *flags);

/* For each scope, the indexes (uint32_t) of those that inherit it directly. The caller frees the list. */
GPtrArray *scopes_find_heirs(const GArray *scopes);

/* Words such as "the set-up of suite Db". The caller frees them. */
char *scope_describe(const Scope *scope);

#endif
