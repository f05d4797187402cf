/* Every path that the processes of a recording made, changed or removed. */
#ifndef ANALYZER_WRITES_H
#define ANALYZER_WRITES_H

#include "analyzer/recording.h"
#include "core/verify/world.h"

enum {
    ACCESS_MAKES = DUMP__ACCESS__WRITE | DUMP__ACCESS__CREATE | DUMP__ACCESS__REPLACE,
    ACCESS_CHANGES = ACCESS_MAKES | DUMP__ACCESS__REMOVE
};

/* File times come from a clock that lags by up to a tick. */
#define CLOCK_SLACK 20000000U

typedef struct {
    const Event *event;
    const Process *process;
    char *path; /* resolved */
} Write;

/* Both map to lists of Write, by time. */
typedef struct {
    GHashTable *by_path, *by_folder;
    GPtrArray *all;
} Writes;

/* The recording must outlive it. */
Writes *writes_find(World *world, const Recording *recording);
void writes_free(Writes *writes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Writes, writes_free)

/* The last write that made or changed `path` before `time`, or NULL. */
const Write *writes_last_before(const Writes *writes, const char *path, uint64_t time);

/* Where an event's path leads, by the links that are there now. The caller frees it. */
char *event_resolve(World *world, const Event *event);

/* Whether the event is an open of a regular file for reading. */
bool event_reads_file(const Event *event);

#endif
