/* How the processes of a run are to be answered. */
#ifndef TOOLS_RECKON_LIVE_OPTIONS_H
#define TOOLS_RECKON_LIVE_OPTIONS_H

#include "lanes/share.h"
#include "schemas/answer_format.h"

typedef enum {
    SKIP_NOTHING, /* it decides in the same way, and lets everything run */
    SKIP_UNAFFECTED,
    SKIP_CHOSEN /* to see whether the rest really is unaffected */
} Skipping;

/* The members after the first two are for checks. They apply to known tests only, never to the build. */
typedef struct {
    Skipping skipping;
    const Share *share;              /* NULL outside a lane */
    const char *replaced, *stand_in; /* as in World */
    Mutation mutation;
    const char *bare_root; /* a folder for tests to have in place of the root; or NULL */
    GHashTable *let_alone; /* a set of tests that keep the root; or NULL */
} DeciderOptions;

#endif
