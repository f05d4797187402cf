/* The lists in a CUT event. dump.proto has their format. A list that stays empty takes no room. */
#ifndef RECORDER_PRELOAD_NOTES_H
#define RECORDER_PRELOAD_NOTES_H

#include "recorder/preload/text.h"
#include "schemas/dump.pb-c.h"

typedef struct {
    Text text;
    size_t list_start, values_start;
    uint32_t last;
    unsigned signs;
} Notes;

static inline void notes_begin(Notes *notes, Dump__Note kind, uint32_t counters_id)
{
    notes->list_start = notes->text.length;
    text_add_varint(&notes->text, kind);
    text_add_varint(&notes->text, counters_id);
    notes->values_start = notes->text.length;
    notes->last = UINT32_MAX;
}

static inline void notes_add(Notes *notes, uint32_t value)
{
    text_add_varint(&notes->text, value);
}

static inline void notes_add_rising(Notes *notes, uint32_t value)
{
    notes_add(notes, value - notes->last);
    notes->last = value;
}

static inline void notes_end(Notes *notes)
{
    if (notes->text.length == notes->values_start)
        text_cut(&notes->text, notes->list_start);
    else
        notes_add(notes, 0);
}

#endif
