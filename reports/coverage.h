/* Which of the project's source functions the tests enter, by their traces. */
#ifndef REPORTS_COVERAGE_H
#define REPORTS_COVERAGE_H

#include "selector/selection.h"

#define COVERAGE_NO_SOURCE "(no debug information)"

/* One source function, however many modules and clones it is compiled into. Its texts are interned. */
typedef struct {
    const char *file, *symbol;
    int line;
    bool *is_entered; /* by any test, and then by those of each set */
} SourceFunction;

typedef struct {
    const char *name; /* "" for the whole project */
    guint functions, uncovered;
} CoverageCount;

typedef struct {
    GPtrArray *functions; /* by file, line and symbol */
    GArray *counts;       /* the whole project's, and then each set's */
    guint failed;         /* tests, which have no trace to count */
    guint stale;          /* tests that have not run since something that they depend on changed */
    guint untraced;       /* tests whose trace is incomplete */
} Coverage;

/* The selection must have a store. */
Coverage *coverage_find(const Selection *selection);
void coverage_free(Coverage *coverage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Coverage, coverage_free)

/* Whether the function belongs to the count with that index. */
bool coverage_includes(const Settings *settings, guint count, const SourceFunction *function);

/* Stores the counts as the baseline of a commit. False, with an error, if they are not whole or cannot be
 * stored. */
bool coverage_save(const Coverage *coverage, Project *project, const char *commit, GError **error);

#endif
