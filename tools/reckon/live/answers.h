/* Each appends one whole answer to a starting process. */
#ifndef TOOLS_RECKON_LIVE_ANSWERS_H
#define TOOLS_RECKON_LIVE_ANSWERS_H

#include "core/framework/framework.h"
#include "core/runner/runner.h"
#include "schemas/answer_format.h"
#include "selector/decision.h"

/* `text` may be NULL. */
void answer_plainly(GByteArray *answer, AnswerKind kind, const char *text);

/* Tells it to say that it is skipped, and to exit. */
void answer_skip_test(GByteArray *answer, SkipSignal signal);

/*
 * Tells a program with these arguments to skip the cases that need not run, or else the others. Returns their
 * names, in a list that owns them; or NULL, with nothing appended, if it cannot skip any.
 */
GPtrArray *answer_skip_cases(GByteArray *answer, const Framework *framework, const char *const *arguments,
                             const Decision *decision, bool those_that_run);

#endif
