/* What select and explain share: their options, and reasons as JSON. */
#ifndef TOOLS_RECKON_REPORT_H
#define TOOLS_RECKON_REPORT_H

#include "core/base/json.h"
#include "selector/selection.h"
#include "tools/reckon/verb.h"

typedef struct {
    Project *project;
    Selection *selection;
    gboolean as_json;
} Report;

/* Parses the options, the verb's own one among them, and selects. False, after a message, for bad usage. */
bool report_select(Report *report, const Verb *verb, GOptionEntry own, int *count, char ***arguments,
                   int operands);
void report_clear(Report *report);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Report, report_clear)

/* Bytes that are not UTF-8 become replacement characters. */
json_t *report_text(const char *text);
json_t *report_reasons(const Decision *decision);

/* A new table from ids to Decisions: a test's own, or those of its cases where only some of them run. */
GHashTable *report_ids(GHashTable *decisions);

/* select's JSON, for a table from tests' names to Decisions. */
json_t *report_decisions(GHashTable *decisions, bool runs_everything);

/* Prints a document, and frees it. */
void report_print(json_t *document);

#endif
