/* Reads the lists in a CUT event. */
#ifndef ANALYZER_NOTES_H
#define ANALYZER_NOTES_H

#include "schemas/dump.pb-c.h"

#include <stdbool.h>

typedef struct {
    const uint32_t *at, *end;
    Dump__Note kind;
    bool is_inside;
    uint32_t counters_id, value;
} NoteReader;

static inline bool notes_next(NoteReader *note)
{
    while (note->at != note->end) {
        if (note->is_inside && *note->at) {
            note->value = *note->at++ + (note->kind < DUMP__NOTE__THREADS ? note->value : 0);
            return true;
        }
        note->at += note->is_inside;
        if (note->end - note->at < 2)
            break;
        note->is_inside = note->at[0] == note->kind;
        note->counters_id = note->at[1];
        note->value = UINT32_MAX;
        for (note->at += 2; !note->is_inside && note->at != note->end && *note->at++;)
            continue;
    }
    return false;
}

/* Sets `note.value` to each value of one kind, and `note.counters_id` to its list's. `cut` may be NULL. */
#define EACH_NOTE(note, cut, wanted)                                                                           \
    for (NoteReader note = {(cut) ? (cut)->notes : NULL,                                                       \
                            (cut) && (cut)->n_notes ? (cut)->notes + (cut)->n_notes : NULL, .kind = (wanted)}; \
         notes_next(&note);)

#endif
