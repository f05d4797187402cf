/*
 * The store, read whole into memory. To change it, open it for writing, edit the lists, and commit: that is
 * one transaction, and other writers wait for it. All of reckon's SQL is in this folder.
 */
#ifndef CORE_STORE_STORE_H
#define CORE_STORE_STORE_H

#include "core/store/evidence.h"
#include "core/store/history.h"
#include "core/store/scope.h"
#include "core/verify/world.h"
#include "schemas/dump.pb-c.h"

/* The suite of a recording whose first dump is damaged or missing. */
#define UNKNOWN_SUITE "an unknown command"

/* schemas/store/ describes the fields. An id of 0 means not stored yet. Stored runs and traces never change. */
typedef struct {
    int64_t id;
    char *key, *suite, *runner, *folder, *configuration, *doubt;
    uint64_t time;
    bool is_build;
    GPtrArray *facts;
} Run;

typedef struct {
    Run *run;
    char *name, *detail;
    Digest launch;
    bool failed;
    Dump__Cause cause;
    double seconds;
    uint64_t last_failed;
} Test;

typedef struct {
    int64_t id;
    Run *run;
    char *name;
    Digest launch;
    GBytes *packed_facts; /* see trace_facts() */
    GArray *scopes;       /* Scope; empty unless the test is split into cases */
} Trace;

/* The lists own their items: removing one frees it. */
typedef struct {
    Facts *facts;
    GPtrArray *runs, *tests;
    GHashTable *traces;   /* a test's name to its traces, newest first */
    GHashTable *unstable; /* a module to the set of its order-unstable functions */
    GArray *evidence;     /* Evidence, oldest first */
    GArray *mutants;      /* MeasuredMutant, likewise */
    GHashTable *gaps;     /* a set of tests' names */
    History *history;
    struct StoreFile *file;
} Store;

/*
 * Reads the project's store, and gives the world the file digests that it remembers. NULL, with
 * ERROR_MISSING, ERROR_DAMAGED, ERROR_NEWER or ERROR_FAILED, if it cannot be used.
 */
Store *store_open(World *world, GError **error);

/* The same for a store that is not the project's. */
Store *store_open_other(const char *path, GError **error);

/* An empty one, in memory. */
Store *store_new(void);

/* As store_open(), but it makes a missing store, and holds the write lock until it is freed. */
Store *store_open_to_write(World *world, GError **error);

/* Renames a damaged store, so that nothing is lost. Returns the new name, which the caller frees, or NULL. */
char *store_set_aside(const Project *project, GError **error);

/* Drops the facts that nothing refers to, and writes the changes. On failure the file is as it was. */
bool store_commit(Store *store, World *world, GError **error);

/* As store_commit(), but the file gets the content of `fresh`, from store_new(), and shrinks to fit. */
bool store_replace(Store *store, Store *fresh, World *world, GError **error);

void store_free(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_free)

/* The traces of a test; the list is made if there was none. */
GPtrArray *store_traces(Store *store, const char *name);

/* That set; it is made if there was none. */
GHashTable *store_unstable(Store *store, const char *module);

/* A new list of the trace's facts, by id. */
GPtrArray *trace_facts(const Store *store, const Trace *trace);

/* The same, with those of all its scopes. */
GPtrArray *trace_all_facts(const Store *store, const Trace *trace);

#endif
