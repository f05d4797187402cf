/* Turns a run into a batch of the history. */
#ifndef TOOLS_RECKON_LIVE_CHRONICLE_H
#define TOOLS_RECKON_LIVE_CHRONICLE_H

#include "lanes/share.h"
#include "tools/reckon/live/decider.h"

/* `results` are TestResults. `share` is NULL outside a lane. The history owns the batch; NULL if there is none.
 */
Batch *chronicle_add(History *history, const Origin *origin, const GArray *results, const Share *share);

/* Moves the row's misses that the history knows as flaky. Call it before the run's own results are added. */
void chronicle_explain_misses(const Project *project, History *history, Evidence *row);

#endif
