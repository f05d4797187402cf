/* What select and explain share: their options, and reasons as JSON. */
#ifndef TOOLS_RECKON_COMMON_QUERY_H
#define TOOLS_RECKON_COMMON_QUERY_H

#include "core/base/json.h"
#include "selector/selection.h"
#include "tools/reckon/common/verb.h"

typedef struct {
    Project *project;
    Selection *selection;
    gboolean as_json;
} Query;

/* Parses the options, the verb's own one among them, and selects. False, after a message, for bad usage. */
bool query_select(Query *query, const Verb *verb, GOptionEntry own, int *count, char ***arguments,
                  int operands);
void query_clear(Query *query);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Query, query_clear)

json_t *query_reasons(const Decision *decision);

/* A new table from ids to Decisions: a test's own, or those of its cases where only some of them run. */
GHashTable *query_ids(GHashTable *decisions);

/* select's JSON, for a table from tests' names to Decisions. */
json_t *query_decisions(GHashTable *decisions, bool runs_everything);

#endif
