/* analyze: folds dumps into the store. */
#ifndef ANALYZER_ANALYZE_H
#define ANALYZER_ANALYZE_H

#include "analyzer/exchange.h"
#include "core/base/digest.h"
#include "core/store/store.h"
#include "schemas/dump.pb-c.h"

typedef struct {
    bool keep;                                                                         /* the dumps */
    const Told *told;                                                                  /* or NULL */
    void (*before_commit)(Store *store, const AnalyzeSummary *summary, void *context); /* or NULL */
    void *context;

} AnalyzeOptions;

/*
 * Folds the dumps in the folders in one transaction, then removes them unless told to keep them. On an error
 * the store and the dumps are as they were. A damaged store is set aside, with a warning.
 */
bool analyze(Project *project, const char *const *folders, AnalyzeOptions options, AnalyzeSummary *summary,
             GError **error);

/* Only appends how each test in the folder's dumps did. It reads no store. */
void analyze_results(Project *project, const char *folder, GArray *results);

#endif
