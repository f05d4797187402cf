/* Whether a process that starts may be left to another lane. Several tests can have one command. */
#ifndef TOOLS_RECKON_LIVE_SIGHTING_H
#define TOOLS_RECKON_LIVE_SIGHTING_H

#include "core/runner/runner.h"
#include "core/store/store.h"
#include "lanes/share.h"
#include "tools/reckon/live/listed.h"

typedef struct {
    const Project *project;
    Store *store;
    const Share *share;
    const Listed *listed; /* of the process's parent, or NULL */
    const Runner *namer;  /* that parent, if it names its children; with its arguments */
    const char *const *namer_arguments;
    const char *test;   /* one of those that it may be, or NULL */
    ResultKind absence; /* SHARE_OWN as soon as any of them has to run here */
    SkipSignal signal;
} Sighting;

void sighting_add_traced(Sighting *sighting, const Trace *trace);
void sighting_add_command(Sighting *sighting, const char *const *command, const char *directory);

/* How the test with these facts is skipped. */
SkipSignal signal_of(const GPtrArray *facts);

#endif
