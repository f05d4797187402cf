/* The verbs of `reckon`, and what they share. Only they print, and they return the exit status. */
#ifndef TOOLS_RECKON_COMMON_VERB_H
#define TOOLS_RECKON_COMMON_VERB_H

#include "core/base/json.h"
#include "core/base/project.h"
#include "selector/selection.h"

enum { EXIT_BAD_USAGE = 2, EXIT_RUN_EVERYTHING = 3 };

typedef struct {
    const char *name, *operands, *summary;
    int (*run)(int count, char **arguments); /* the first argument is the verb */
} Verb;

extern const Verb verb_run, verb_mutate, verb_census, verb_audit, verb_gate, verb_replay, verb_affected,
    verb_merge, verb_gc, verb_record, verb_analyze, verb_select, verb_explain, verb_status, verb_doctor,
    verb_ingest, verb_publish, verb_dials, verb_plan, verb_coverage, verb_escapes, verb_report;

/*
 * Takes the verb's options, and --root, --store and --config, out of the arguments, and opens the project.
 * NULL, after a message, for bad usage; that includes fewer than `least` or more than `most` operands.
 */
Project *verb_start(const Verb *verb, const GOptionEntry *options, int *count, char ***arguments, int least,
                    int most);

/* Prints "reckon: " and a line to standard error, byte for byte. */
void verb_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Rewrites one line on standard error, if that is a terminal. A space clears it. */
void verb_progress(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Prints the error, and returns the exit status that goes with it. */
int verb_fail(const GError *error);

/* "s" unless `count` is 1. */
const char *plural(guint count);

/* The absolute path of a file in the installation's lib folder. The caller frees it. */
char *verb_library_path(const char *name);

/* Prints a document, and frees it. */
void verb_print_json(json_t *document);

/* Seconds above 0, from a number or a time such as 5m. Anything else gets a usage error. */
bool budget_parse(const char *text, double *seconds, GError **error);

/* For the verbs that have nothing to say without a store: NULL, with an error, if there is none. */
Selection *verb_select_from_store(Project *project, GError **error);

#endif
