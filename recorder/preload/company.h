/* The other threads and the children of this process, which may go on running from one case into the next. */
#ifndef RECORDER_PRELOAD_COMPANY_H
#define RECORDER_PRELOAD_COMPANY_H

#include "recorder/preload/notes.h"

/* A thread or a child is about to start. */
void company_expect(bool is_thread);

/* Notes who else is alive, and which threads have run since the last call. `thread` is the caller. */
void company_note(Notes *notes, long thread);

/* Whether company_note() has just found no other thread and no child. */
bool company_is_absent(void);

#endif
