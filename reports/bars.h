/* The bars that the stored evidence has to clear before a team turns skipping on. */
#ifndef REPORTS_BARS_H
#define REPORTS_BARS_H

#include "core/base/json.h"
#include "core/store/store.h"

typedef struct {
    const char *name;
    char *measured, *threshold;
    bool passes;
} Bar;

/* An array that owns its Bars' texts. Only what is not older than `since` counts. */
GArray *bars_measure(const Store *store, const Dials *thresholds, uint64_t since);

json_t *bar_json(const Bar *bar);

#endif
