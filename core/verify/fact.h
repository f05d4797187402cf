/* A fact is one thing that a run depended on, in the version that it had then. */
#ifndef CORE_VERIFY_FACT_H
#define CORE_VERIFY_FACT_H

#include "core/base/digest.h"
#include "core/framework/framework.h"

/* The numbers are stored. Paths are as project_relative() gives them. */
typedef enum {
    /* The subject is a module of the project. */
    FACT_MODULE = 1, /* the whole file; while it holds, so do the module's other facts */
    FACT_LOADED_BYTES = 2,
    FACT_MODULE_WIDE = 3, /* with a name, less the initializers that only register cases */
    FACT_FUNCTION = 4,    /* this and the next five have a name */
    FACT_FUNCTION_WITHOUT_LINES = 5,
    FACT_LISTER = 6, /* a function that a FACT_LISTED vouches for */
    FACT_UNPROBED = 7,
    FACT_WATCHED = 8,
    FACT_EXPORT = 9,
    FACT_UNSTABLE = 10,   /* an order-unstable function, by name; only runs have these */
    FACT_REGISTRARS = 11, /* see registrars_hash_summary() */
    FACT_CASE_LIST = 12,  /* when it has changed, the program is asked for its cases */
    FACT_LISTED = 13,     /* see listed_cases.h */
    FACT_ENTRY = 14,      /* what a table says of the case of that name */
    FACT_BINDINGS = 15,   /* the subject is a process's modules, one on each line */

    /* The subject is a path. */
    FACT_CONTENT = 20,
    FACT_SIZE = 21, /* with kind and mode */
    FACT_KIND = 22, /* with mode, or absence */
    FACT_LINK = 23,
    FACT_LISTING = 24,   /* the name lists the entries that do not count, each between slashes */
    FACT_MENTIONED = 25, /* the variables whose names occur in the file */

    FACT_VARIABLE = 30, /* the subject is its name */
    FACT_ENVIRONMENT = 31,
    FACT_CPU = 32,
    FACT_FINGERPRINT = 33,

    /* Only runs have these. They say what the build and the runner did. */
    FACT_SOURCE = 40,    /* a file of the source tree */
    FACT_CONSULTED = 41, /* something outside the tests opened it or looked it up */
    FACT_SEARCHED = 42,  /* something outside the tests listed this folder */
    FACT_PRODUCT = 43,   /* the path `name` was made from the subject */
    FACT_TEST_FILE = 44, /* a test reads it, and is named after it */
    FACT_HANDOVER = 45,  /* one test wrote it and another read it; the name is their ids, on two lines */
    FACT_FOLDER = 46,    /* a folder of the project outside the root */
    FACT_ARGUMENT = 47,  /* a test's command line names it */

    /* Notes in a trace. Nothing verifies them. */
    FACT_CASE_PROGRAM =
        50,          /* it has the cases; the name is its framework, folder and filters, one on each line */
    FACT_READS = 51, /* this and the next two name a global */
    FACT_READS_HEAP = 52,
    FACT_LEAVES = 53,
    FACT_START = 54, /* its version is a lineage_key(), and its name a SkipSignal */

    /* The test left this at a path; only `reckon run` checks it. Its name says who needs it, if anyone does. */
    FACT_LEFT = 55,
    FACT_CASE_ORDER = 56 /* the name has the cases as they run, one on each line */
} FactKind;

/* What a FACT_LEAVES may name beside globals. */
#define LEAVES_VARIABLES "the environment"
#define LEAVES_DIRECTORY "the working directory"
#define LEAVES_FILES "files"

#define LEFT_FOR_TEST "test"
#define LEFT_FOR_BUILD "build"

typedef struct {
    uint32_t id;
    FactKind kind;
    const char *subject, *name; /* never NULL; equal subjects are one pointer */
    Digest version;
} Fact;

static inline bool fact_is_of_module(const Fact *fact)
{
    return fact->kind < FACT_BINDINGS;
}

static inline bool fact_is_of_function(const Fact *fact)
{
    return fact->kind >= FACT_FUNCTION && fact->kind <= FACT_UNPROBED;
}

static inline bool fact_is_input(const Fact *fact)
{
    return fact->kind >= FACT_CONTENT && fact->kind <= FACT_CPU;
}

/* Whether a trace stands or falls with it. */
static inline bool fact_is_verified(const Fact *fact)
{
    return fact->kind < FACT_SOURCE && fact->kind != FACT_CASE_LIST;
}

static inline bool fact_is_read_of_global(const Fact *fact)
{
    return fact->kind == FACT_READS || fact->kind == FACT_READS_HEAP;
}

static inline bool fact_is_of_path(const Fact *fact)
{
    return fact->kind >= FACT_CONTENT && fact->kind <= FACT_LISTING;
}

/* Owns facts, and holds each of them once. */
typedef struct Facts Facts;

Facts *facts_new(void);
void facts_free(Facts *facts);

/* The fact with these values; a new one gets the next id. */
const Fact *facts_get(Facts *facts, FactKind kind, const char *subject, const char *name, Digest version);

/* Adds a stored fact. Ids must come in rising order. */
void facts_restore(Facts *facts, Fact fact);

/* NULL if there is none. */
const Fact *facts_by_id(const Facts *facts, uint64_t id);

/* Whether each id from `first` to `last` has a fact. */
bool facts_has_all(const Facts *facts, uint64_t first, uint64_t last);

/* The list must have room for them. */
void facts_append_range(const Facts *facts, uint64_t first, uint64_t last, GPtrArray *list);

guint facts_count(const Facts *facts);

/* One more than the highest id. */
uint32_t facts_limit(const Facts *facts);

/* Sorts a list of facts by id, and leaves each in it once. */
void facts_sort(GPtrArray *list);

/* The first of that kind, or NULL. */
const Fact *facts_find_kind(const GPtrArray *list, FactKind kind);

/* The rule that selects a test when the fact no longer holds, as "R2". */
const char *fact_rule(const Fact *fact);

/* Words for the thing, such as "function parse in build/test". The caller frees them. */
char *fact_describe(const Fact *fact);

/* A new set of the facts, in which two versions of one thing are equal. */
GHashTable *facts_index_things(const GPtrArray *facts);

/* Whether the list has one of those things in another version. */
bool facts_contradict(GHashTable *things, const GPtrArray *facts);

/* That of a FACT_CASE_PROGRAM, which may be NULL. */
const Framework *fact_framework(const Fact *program);

#endif
