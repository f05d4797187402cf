/* The part of `explain` that comes from the history. */
#ifndef TOOLS_RECKON_COMMON_PAST_H
#define TOOLS_RECKON_COMMON_PAST_H

#include "core/base/json.h"

#include "core/store/store.h"

/* An object for `explain --json` to add; empty if the history knows nothing of the id. `store` may be NULL. */
json_t *past_find(const Project *project, const Store *store, const char *id);
void past_print(const json_t *past);

#endif
