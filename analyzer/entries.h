/* Shares out the entries of a module's tables of cases among the scopes of a test that is split. */
#ifndef ANALYZER_ENTRIES_H
#define ANALYZER_ENTRIES_H

#include "analyzer/analysis.h"

void entries_add_facts(Analysis *analysis, FoundTest *test, const SplitModule *module);

#endif
