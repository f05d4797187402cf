/* `reckon run --lane`. */
#ifndef TOOLS_RECKON_LIVE_LANE_H
#define TOOLS_RECKON_LIVE_LANE_H

#include "tools/reckon/live/pass.h"

/* As the user gave them; each may be NULL. */
typedef struct {
    char *lane, *budget, *plan, *manifest, *summary;
} LaneOptions;

/* Runs the lane's share, and its repeats. Returns a status as waitpid() gives it; an error is one of failure.
 */
int lane_run(Pass pass, const LaneOptions *options);

/* From lane_summary.c. `seen` has the lane's own batches. */
void lane_write_summary(const Share *share, const History *seen, const char *path);

#endif
