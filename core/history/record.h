/* What the results of each test add up to. docs/history.md has the rules. */
#ifndef CORE_HISTORY_RECORD_H
#define CORE_HISTORY_RECORD_H

#include "core/base/dials.h"
#include "core/base/project.h"
#include "core/store/history.h"

typedef struct {
    const Origin *origin;
    float seconds;
    bool failed;
} Sample;

typedef struct {
    GArray *samples; /* oldest first, and never empty; they last as long as the history */
    double catches;  /* weighted */
    uint64_t last_catch;
    guint sources;
    guint runs, disagreements; /* in history_days */
    double flake_rate, churn, score;
    double cost; /* negative if it is not known */
} Record;

/* Whose results, and as of when. */
typedef struct {
    const Dials *dials;
    const char *variant;
    uint64_t now;
    GArray *aliases;  /* Alias; or NULL */
    GHashTable *only; /* the set of the ids that are wanted; NULL for all */
} Viewpoint;

/* A new table from ids to Records. */
GHashTable *records_find(History *history, const Viewpoint *view);

/* The same as of now, with the project's dials and aliases. NULL, with an error, if those cannot be read. */
GHashTable *records_of_project(const Project *project, History *history, const char *variant, GHashTable *only,
                               GError **error);

static inline const Sample *record_last(const Record *record)
{
    return &g_array_index(record->samples, Sample, record->samples->len - 1);
}

/* Whether the id stands for the start of a program. */
static inline bool id_is_start(const char *id)
{
    return g_str_has_suffix(id, CASE_SEPARATOR);
}

/* From renames.c. New lines for reckon.aliases: for each test with catches or flakes that has stopped, a like
 * one that began just then. */
GPtrArray *renames_suggest(GHashTable *records, uint64_t since);

#endif
