/* analyze: folds dumps into the store. */
#ifndef ANALYZER_ANALYZE_H
#define ANALYZER_ANALYZE_H

#include "core/base/digest.h"
#include "core/base/project.h"

/* What `reckon run` told a process to skip, and by which trace. */
typedef struct {
    char *test, *run_key;
    int64_t trace_id;
    GPtrArray *cases; /* their names; NULL for the whole test */
} Skip;

typedef struct {
    bool keep;         /* the dumps */
    GHashTable *skips; /* a process's id (uint64_t *) to its Skip; or NULL */
} AnalyzeOptions;

typedef struct {
    guint dumps, traced, failed, incomplete;
    GPtrArray *warnings; /* the caller's list; gets strings for g_free() */
} AnalyzeSummary;

/*
 * Folds the dumps in the folders in one transaction, then removes them unless told to keep them. On an error
 * the store and the dumps are as they were. A damaged store is set aside, with a warning.
 */
bool analyze(Project *project, const char *const *folders, AnalyzeOptions options, AnalyzeSummary *summary,
             GError **error);

#endif
