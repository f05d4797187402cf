/* What select and explain share: their options, and reasons as JSON. */
#ifndef TOOLS_RECKON_REPORT_H
#define TOOLS_RECKON_REPORT_H

#include <jansson.h>

#include "selector/selection.h"
#include "tools/reckon/verb.h"

/* Parses the options, and selects. NULL, after a message, for bad usage. */
Selection *report_select(const Verb *verb, int *count, char ***arguments, int operands, bool *as_json);

/* Bytes that are not UTF-8 become replacement characters. */
json_t *report_text(const char *text);
json_t *report_reasons(const Decision *decision);

/* Prints a document, and frees it. */
void report_print(json_t *document);

#endif
