/* Notes accesses to paths, each once until something happens that may change what it means. */
#ifndef RECORDER_PRELOAD_FILES_H
#define RECORDER_PRELOAD_FILES_H

#include "recorder/preload/event.h"

/* `path` is the program's pointer, which may be bad; "" stands for `folder` itself. `target` is a new link's.
 */
void files_note(int folder, const char *path, unsigned access, const char *target);

/* Writes an event that has a name and no more, unless it was written already. */
void files_note_name(Dump__Kind kind, const char *name);

/* Notes that standard input is being read. */
void files_note_input(void);

/* After a fork or a change of directory, nothing counts as noted already. */
void files_forget(void);

#endif
