/*
 * A test that is split into cases. The cuts of its program divide time into segments; each segment belongs to
 * one scope, and scopes inherit from each other. Private to the analyzer.
 */
#ifndef ANALYZER_SPLIT_H
#define ANALYZER_SPLIT_H

#include "analyzer/process.h"
#include "core/framework/framework.h"
#include "core/store/scope.h"
#include "core/verify/walk.h"

typedef struct FoundScope {
    ScopeKind kind;
    char *name;
    GPtrArray *facts, *parents;
    GArray *entered; /* Place, in the split's walk */
    bool has_failed, has_reported, leaves_files;
    uint64_t nanoseconds;
    int64_t result;
    GHashTable *uses; /* links.c's: the name of a global to its GLOBAL_ bits; or NULL */
} FoundScope;

typedef struct {
    uint64_t end;     /* a time */
    const Event *cut; /* that ends it, or NULL */
    FoundScope *scope;
    GPtrArray *cases; /* those that were open */
} Segment;

/* A module of the program that has probes. */
typedef struct {
    const Event *event;
    const char *subject;
    uint32_t module;     /* in the walk */
    FoundScope *loading; /* what it ran in the segment that loaded it; NULL if it was there from the start */
    const Segment *loaded_in;
} SplitModule;

typedef struct Split {
    const Framework *framework;
    Process *process;
    GArray *segments; /* Segment */
    GArray *modules;  /* SplitModule */
    Walk *walk;       /* until the code's facts are found */
    GPtrArray *scopes;
    FoundScope *shared; /* its facts are the test's; it is not among `scopes` */
    FoundScope *end;
    FoundScope *environment; /* stands for all that cases have done to the variables; or NULL */
    GHashTable *skipped;     /* the set of the cases that it was told to skip */
    GHashTable *cases;       /* by name */
    GHashTable *by_process;  /* the scopes of the other processes, unless they are shared */
} Split;

Split *split_new(Process *program, GPtrArray *shared_facts);
void split_free(Split *split);

/* For timeline.c, whose part is the segments. False if the cuts do not make sense. */
bool timeline_read(Split *split);

FoundScope *split_add_scope(Split *split, ScopeKind kind, const char *name);

/* The case of that name, made if it is new. */
FoundScope *split_case(Split *split, const char *name);

/* What the shared scope would inherit goes to `end`. Nothing inherits the shared scope or itself. */
void split_inherit(const Split *split, FoundScope *heir, FoundScope *parent);

/* The segment that a time falls in. */
Segment *split_segment_at(const Split *split, uint64_t time);

FoundScope *split_scope_at(const Split *split, const Process *process, uint64_t time);

/* The module with those counters, or NULL. */
const SplitModule *split_module(const Split *split, uint64_t counters_id);

/* The data or the code at an address of the process. */
Place split_place_at(const Split *split, uint64_t address);

#endif
