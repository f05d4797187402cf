/* Each appends one whole answer to a starting process. */
#ifndef TOOLS_RECKON_LIVE_ANSWERS_H
#define TOOLS_RECKON_LIVE_ANSWERS_H

#include "core/framework/framework.h"
#include "core/runner/runner.h"
#include "schemas/answer_format.h"
#include "selector/decision.h"
#include "tools/reckon/live/case_skips.h"

/* `text` may be NULL. */
void answer_plainly(GByteArray *answer, AnswerKind kind, const char *text);

/* Tells it to say that it is skipped, and to exit. */
void answer_skip_test(GByteArray *answer, SkipSignal signal);

/* False, with nothing appended, if there are none to skip, or the program cannot be made to. */
bool answer_skip_cases(GByteArray *answer, const Framework *framework, const char *const *arguments,
                       const CaseSkips *skips);

#endif
