/* Writes an Event of dump.proto to the dump. */
#ifndef RECORDER_PRELOAD_EVENT_H
#define RECORDER_PRELOAD_EVENT_H

#include "recorder/preload/system.h"
#include "recorder/preload/text.h"
#include "schemas/dump_format.h"

/* What is 0 or NULL is left out. */
typedef struct {
    Dump__Kind kind;
    uint64_t number, detail;
    const char *name, *path;
    unsigned access;
    const struct stat *status;
    char *const *arguments, *const *environment; /* a launch has both */
    uint64_t address;
    unsigned thread, framework;
    const Text *notes; /* varints */
} Event;

void event_write(const Event *event);

/* Says that the trace is incomplete, and why. */
void event_blind(Dump__Cause cause, const char *name);

/* How a launch or a STDIN event identifies a descriptor. */
uint64_t event_stream(int descriptor, struct stat *status);

#endif
