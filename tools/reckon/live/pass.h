/* One recorded run of the user's command, from opening the store to the closing summary. */
#ifndef TOOLS_RECKON_LIVE_PASS_H
#define TOOLS_RECKON_LIVE_PASS_H

#include "lanes/manifest.h"
#include "lanes/share.h"

typedef struct {
    Project *project;
    char **arguments;
    bool is_enforced, is_full;
    const char *json; /* a file to write, or NULL */
    Origin origin;
    const Share *share;       /* NULL outside a lane */
    const Manifest *manifest; /* or NULL */
    History *seen;            /* gets a copy of the pass's results; or NULL */
} Pass;

/* Returns the command's status, as waitpid() gives it. A fault in here costs one warning. */
int pass_run(const Pass *pass, bool *was_interrupted);

#endif
