/* Puts what an analysis found into the store, in memory. */
#ifndef ANALYZER_FOLD_H
#define ANALYZER_FOLD_H

#include "analyzer/analysis.h"

/* Older results never replace newer ones, so recordings may be folded in any order. */
void fold_analysis(Store *store, const Analysis *analysis, AnalyzeSummary *summary);

#endif
