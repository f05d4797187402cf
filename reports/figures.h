/* Everything that the HTML page shows. */
#ifndef REPORTS_FIGURES_H
#define REPORTS_FIGURES_H

#include "core/base/json.h"
#include "selector/selection.h"

/* The data that reports/page/page.js draws. NULL, with an error, if the aliases cannot be read. */
json_t *figures_find(const Selection *selection, GError **error);

#endif
