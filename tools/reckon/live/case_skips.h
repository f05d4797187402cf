/* Which cases of one program are skipped as it starts. */
#ifndef TOOLS_RECKON_LIVE_CASE_SKIPS_H
#define TOOLS_RECKON_LIVE_CASE_SKIPS_H

#include "analyzer/analyze.h"
#include "analyzer/exchange.h"
#include "selector/rules.h"
#include "tools/reckon/live/options.h"

typedef struct {
    Skip *skip;      /* owned until it is taken */
    GArray *results; /* SkippedCase */
    guint running;   /* how many of the known cases are left to run */
    bool has_others; /* some that must run are not this lane's */
} CaseSkips;

/* For a decision whose trace has cases. From then on, those of other lanes do not count as chosen in it. */
CaseSkips *case_skips_find(const Rules *rules, const DeciderOptions *options, Decision *decision);
void case_skips_free(CaseSkips *skips);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CaseSkips, case_skips_free)

/* Of a whole test. It goes by `trace`, unless that is NULL. */
Skip *skip_new(const char *test, const Trace *trace, ResultKind absence);
void skip_free(Skip *skip);

#endif
