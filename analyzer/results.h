/* How a test did. Private to the analyzer. */
#ifndef ANALYZER_RESULTS_H
#define ANALYZER_RESULTS_H

#include "analyzer/analysis.h"

/* The names of the cases that failed, one on each line; empty if the failure is not theirs. The caller frees
 * it. */
char *results_failed_cases(const FoundTest *test);

double results_seconds(const FoundTest *test);

/* Appends a TestResult. */
void results_add(GArray *results, const FoundTest *test);

#endif
