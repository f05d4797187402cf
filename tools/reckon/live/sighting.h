/* Whether a process that starts may be left to another lane. Several tests can have one command. */
#ifndef TOOLS_RECKON_LIVE_SIGHTING_H
#define TOOLS_RECKON_LIVE_SIGHTING_H

#include "core/runner/runner.h"
#include "core/store/store.h"
#include "lanes/share.h"

typedef struct {
    Store *store;
    const Share *share;
    const char *test;   /* one of those that it may be, or NULL */
    ResultKind absence; /* SHARE_OWN as soon as any of them has to run here */
    SkipSignal signal;
} Sighting;

void sighting_add_traced(Sighting *sighting, const Trace *trace);
void sighting_add_listed(Sighting *sighting, const char *name, const ListedTest *test);

/* How the test with these facts is skipped. */
SkipSignal signal_of(const GPtrArray *facts);

#endif
