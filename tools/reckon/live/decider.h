/* Answers each process of a run as it starts: whether it is a test that can be skipped, or which of its cases.
 */
#ifndef TOOLS_RECKON_LIVE_DECIDER_H
#define TOOLS_RECKON_LIVE_DECIDER_H

#include "analyzer/analyze.h"
#include "selector/decision.h"
#include "tools/reckon/live/options.h"

typedef struct Decider Decider;

/* What was decided about a test as it started. */
typedef struct {
    Decision *decision;
    bool runs_by_module; /* selection by whole modules would have run it */
} Choice;

/*
 * `folder` has the run's dumps. Without a store that can be used everything runs, and `problem` is set.
 */
Decider *decider_new(Project *project, const char *folder, DeciderOptions options, GError **problem);
void decider_free(Decider *decider);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decider, decider_free)

/* Appends an Answer, and what follows it. */
void decider_answer(Decider *decider, const Question *question, GByteArray *answer);

/* For analyze(). The decider owns it. */
const Told *decider_told(const Decider *decider);

/* After the run: the choice for a test, or else why there was none to make. The decider owns it. */
const Choice *decider_choice(Decider *decider, const TestResult *result);

/* Whether it has told the program of a test to skip some cases. */
bool decider_skipped_cases(const Decider *decider, const char *name);

/* How long all of a test took the last time that it ran; 0 if that is not known. */
double decider_last_seconds(const Decider *decider, const char *name);

/* The fingerprint by which traces were trusted; DIGEST_UNKNOWN if none was looked at. */
Digest decider_fingerprint(const Decider *decider);

#endif
