/* Turns the modules that a test loaded, and the functions that it entered, into facts. */
#ifndef ANALYZER_CODE_H
#define ANALYZER_CODE_H

#include "analyzer/analysis.h"

/* Remembers what it learns of each module from one test to the next. */
typedef struct Code Code;

Code *code_new(Analysis *analysis, const Tree *tree);
void code_free(Code *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Code, code_free)

void code_add_facts(Code *code, FoundTest *test);

#endif
