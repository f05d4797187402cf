/* The state of the walk over one test's accesses to paths. Private to paths.c and lookups.c. */
#ifndef ANALYZER_PATHS_H
#define ANALYZER_PATHS_H

#include "analyzer/analysis.h"

typedef struct {
    const Event *event;
    const Process *process;
} Access;

/* A lookup or listing. What the test later does to the path decides whether it counts. */
typedef struct {
    Access access;
    char *path;
} Lookup;

typedef struct {
    Analysis *analysis;
    World *world;
    FoundTest *test;
    const Event *launch;
    GHashTable *own;    /* see Resolver; what it removed is its own too, from then on */
    GHashTable *makers; /* in a split test, a path of its own to the scope that stands for what is there */
    GHashTable *removed, *modules, *seen;
    GPtrArray *passed;
    GArray *lookups;
} Paths;

static inline void set_incomplete(Paths *paths, Dump__Cause cause, const char *path)
{
    test_set_incomplete(paths->analysis, paths->test, cause, path);
}

static inline void add_as_seen(Paths *paths, FactKind kind, const char *path, const Event *event)
{
    const char *subject = project_relative(paths->world->project, path);
    test_add_fact(paths->test, facts_get(paths->analysis->facts, kind, subject, "",
                                         world_status_version(kind, event->mode, event->size)));
}

static inline bool is_ignored(const Paths *paths, const char *path)
{
    const Project *project = paths->world->project;
    return patterns_match(project->settings->ignored_paths, project_relative(project, path));
}

/* make, too, copies the whole environment, and expands the names in its files. */
static inline bool is_interpreter(const Process *process)
{
    return process_is_interpreter(process) || process_is_make(process);
}

static inline bool is_project_program(const Paths *paths, const Process *process)
{
    return process->program && project_contains(paths->world->project, process->program);
}

/* Adds the facts of the lookups that still count at the test's end, and frees their paths. */
void lookups_add_facts(Paths *paths);

#endif
