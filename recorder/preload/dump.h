/*
 * This process's dump: chunks of a file, mapped shared, so that what is written survives any death.
 * Threads, signal handlers and forked children append without a lock. Whatever cannot be written shows
 * as a missing record, which makes the trace incomplete.
 */
#ifndef RECORDER_PRELOAD_DUMP_H
#define RECORDER_PRELOAD_DUMP_H

#include "recorder/preload/system.h"

/* False if the file cannot be made. */
bool dump_create(void);

/* Room for an event of `size` bytes, or NULL. It is no part of the dump until it is committed. */
uint8_t *dump_reserve(size_t size);
void dump_commit(uint8_t *event, size_t size);

/* Grows the dump now, unless it has so many bytes free. */
void dump_make_room(size_t size);

/* Maps a new Counters message of `size` bytes, in whole pages, at `address`. Returns its id, or 0. */
uint32_t dump_map_counters(void *address, size_t size, size_t blocks_offset);

#endif
