/* The table or the JSON of a replay. A commit is `reckon run`'s JSON with "commit" and "subject", or has
 * "problem". */
#ifndef TOOLS_RECKON_CHECKS_REPLAY_REPORT_H
#define TOOLS_RECKON_CHECKS_REPLAY_REPORT_H

#include "core/base/json.h"

void replay_print_head(void);
void replay_print_commit(const json_t *commit);

/* Prints the totals or, `as_json`, everything. Returns the number of misses. */
size_t replay_print_end(json_t *commits, bool as_json);

#endif
