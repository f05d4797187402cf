/* What a run of main says about the change behind it. */
#ifndef REPORTS_ESCAPES_H
#define REPORTS_ESCAPES_H

#include "core/base/project.h"
#include "lanes/account.h"

/* By which a workflow finds its earlier comment. */
#define ESCAPES_MARKER "<!-- reckon escapes -->"

typedef struct {
    const Project *project;
    History *history;
    const char *commit, *parent;
    const Account *change; /* what the change's own run did */
} Escapes;

/* Markdown, or "" if there is no news; the caller frees it. NULL, with an error, if the aliases cannot be read.
 */
char *escapes_write(const Escapes *escapes, GError **error);

#endif
