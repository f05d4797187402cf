/* Links a case to the earlier one that left a file for it. Private to the analyzer. */
#ifndef ANALYZER_LEFT_FILES_H
#define ANALYZER_LEFT_FILES_H

#include "analyzer/split.h"

/* Call it for each access, in order. `makers` starts as an empty table_new(NULL). */
void left_files_note(Split *split, GHashTable *makers, const char *path, const Event *event,
                     const Process *process);

#endif
