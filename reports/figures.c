#include "reports/figures.h"

#include "core/base/moment.h"
#include "core/history/origin.h"
#include "core/history/record.h"
#include "core/verify/causes.h"
#include "lanes/manifest.h"
#include "reports/bars.h"

enum { MOST_RUNS = 2000, MOST_LANES_SHOWN = 200 };

static json_int_t milliseconds(uint64_t time)
{
    return (json_int_t)(time / 1000000);
}

static json_t *json_runs(const Store *store)
{
    json_t *runs = json_array();
    EACH (const Evidence, row, store->evidence) {
        if (row_end - row > MOST_RUNS)
            continue;
        json_t *rules = json_array();
        for (int i = 0; i < RULE_COUNT; i++)
            json_array_append_new(rules, json_integer(row->rules[i]));
        json_array_append_new(runs, json_pack("{sI ss si sf sf sf sf sb so so so}", "time",
                                              milliseconds(row->time), "mode", evidence_mode(row), "tests",
                                              row->all.tests, "all", row->all.seconds, "byModule",
                                              row->by_module.seconds, "byFunction", row->by_function.seconds,
                                              "own", row->selection_seconds + row->analysis_seconds, "hadStore",
                                              !*row->ladder, "rules", rules, "misses", json_texts(row->misses),
                                              "flakyMisses", json_texts(row->flaky_misses)));
    }
    return runs;
}

static json_t *json_bars(const Store *store, const Dials *dials)
{
    json_t *list = json_array();
    g_autoptr(GArray) bars = bars_measure(store, dials, 0);
    EACH (const Bar, bar, bars)
        json_array_append_new(list, bar_json(bar));
    return list;
}

static json_t *json_incomplete(const Store *store)
{
    json_t *list = json_array();
    EACH_POINTER (const Test, test, store->tests)
        if (test->cause && !test->failed)
            json_array_append_new(list, json_pack("{so ss ss sf}", "id", json_text(test->name), "cause",
                                                  cause_words(test->cause).name, "cure",
                                                  cause_words(test->cause).cure, "seconds", test->seconds));
    return list;
}

static json_t *json_lanes(const History *history)
{
    json_t *list = json_array();
    EACH_POINTER (const Batch, batch, history->batches)
        if (batch->lane.count)
            json_array_append_new(list, json_pack("{so si sf sf sf}", "commit", json_text(batch->origin.commit),
                                                  "lane", batch->lane.number, "planned", batch->lane.planned,
                                                  "spent", batch->lane.spent, "budget", batch->lane.budget));
    while (json_array_size(list) > MOST_LANES_SHOWN)
        json_array_remove(list, 0);
    return list;
}

static json_t *json_coverage(const History *history)
{
    json_t *list = json_array();
    EACH (const Baseline, baseline, history->baselines)
        if (!*baseline->set)
            json_array_append_new(list,
                                  json_pack("{sI si si}", "time", milliseconds(baseline->time), "functions",
                                            baseline->functions, "uncovered", baseline->uncovered));
    return list;
}

/* Rows, not objects, since there may be 200,000: id, seconds, flakes, runs, catches, and why it runs now. */
static void add_row(json_t *rows, const char *id, const Record *record, double seconds,
                    const Decision *decision)
{
    g_autoptr(Decision) summary = decision ? decision_summarise(decision) : NULL;
    json_t *why =
        !summary ? json_null()
                 : json_text(summary->reasons->len ? g_array_index(summary->reasons, Reason, 0).detail : "");
    json_array_append_new(rows, json_pack("[o f i i f o]", json_text(id),
                                          record && record->cost >= 0 ? record->cost : seconds,
                                          record ? record->disagreements : 0, record ? record->runs : 0,
                                          record ? record->catches : 0, why));
}

static json_t *json_tests(const Selection *selection, GHashTable *records)
{
    json_t *rows = json_array();
    g_autoptr(GHashTable) taken = table_new(NULL);
    EACH_POINTER (const Test, test, selection->store->tests) {
        const Decision *decision = g_hash_table_lookup(selection->decisions, test->name);
        if (!decision || !set_add(taken, test->name))
            continue;
        add_row(rows, test->name, g_hash_table_lookup(records, test->name), test->seconds, decision);
        for (guint i = 0; decision->trace && i < decision->trace->scopes->len; i++) {
            const Scope *scope = scope_at(decision->trace->scopes, i);
            g_autofree char *id = g_strconcat(test->name, CASE_SEPARATOR, scope->name, NULL);
            if (scope_is_case(scope) && set_add(taken, id))
                add_row(rows, id, g_hash_table_lookup(records, id), scope->seconds,
                        decision->cases && !decision->reasons->len
                            ? g_hash_table_lookup(decision->cases, scope->name)
                            : decision);
        }
    }
    EACH_ENTRY (id, const Record, record, records)
        if (!id_is_start(id) && record->runs && !g_hash_table_contains(taken, id))
            add_row(rows, id, record, 0, NULL);
    return rows;
}

json_t *figures_find(const Selection *selection, GError **error)
{
    const Project *project = selection->world->project;
    const Store *store = selection->store;
    g_autoptr(GHashTable) records = records_of_project(project, store->history, origin_variant(), NULL, error);
    g_autoptr(Manifest) manifest = records ? manifest_make(selection, moment_now(), error) : NULL;
    if (!manifest)
        return NULL;
    return json_pack("{so sI so so so so so so sO}", "project", json_text(path_base_name(project->root)),
                     "time", milliseconds(moment_now()), "runs", json_runs(store), "bars",
                     json_bars(store, &project->settings->dials), "incomplete", json_incomplete(store), "tests",
                     json_tests(selection, records), "coverage", json_coverage(store->history), "lanes",
                     json_lanes(store->history), "health", json_object_get(manifest->document, "health"));
}
