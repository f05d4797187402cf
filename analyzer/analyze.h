/* analyze: folds dumps into the store. */
#ifndef ANALYZER_ANALYZE_H
#define ANALYZER_ANALYZE_H

#include "core/base/project.h"

typedef struct {
    guint dumps, traced, failed, incomplete;
    GPtrArray *warnings; /* the caller's list; gets strings for g_free() */
} AnalyzeSummary;

/*
 * Folds the dumps in the folders in one transaction, then removes them unless `keep` is set. On an error
 * the store and the dumps are as they were. A damaged store is set aside, with a warning.
 */
bool analyze(Project *project, const char *const *folders, bool keep, AnalyzeSummary *summary, GError **error);

#endif
