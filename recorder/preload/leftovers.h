/* What a case leaves changed for the next: globals, variables, the working directory. Only a cut calls these.
 */
#ifndef RECORDER_PRELOAD_LEFTOVERS_H
#define RECORDER_PRELOAD_LEFTOVERS_H

#include "recorder/preload/modules.h"

/* Notes the bytes of a module's globals that differ from the last call, and the words that point to the heap.
 */
void leftovers_note_globals(Notes *notes, Module *module);

void leftovers_note_process(Notes *notes);

/* The working directory is about to change. */
void leftovers_expect_directory(void);

#endif
