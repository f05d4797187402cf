/* Makes a manifest from a store. */
#include "core/base/moment.h"
#include "core/base/statistics.h"
#include "core/history/aliases.h"
#include "core/history/origin.h"
#include "lanes/health.h"
#include "lanes/manifest.h"
#include "lanes/splitting.h"

typedef struct {
    const Selection *selection;
    const Viewpoint *view;
    GHashTable *records;
    double usual_cost;
    json_t *tests, *starts, *every_lane;
    double longest_start, shared_cost;
} Publisher;

static double cost_of(const Publisher *publisher, const char *id, double otherwise)
{
    const Record *record = g_hash_table_lookup(publisher->records, id);
    return record && record->cost >= 0 ? record->cost : otherwise;
}

/* JSON cannot hold every id. One that is left out is a test that no plan has seen, and so runs. */
static json_t *add_test(Publisher *publisher, const char *id, double otherwise)
{
    const Record *record = g_hash_table_lookup(publisher->records, id);
    const Record *known = record ? record : &(Record){.score = publisher->view->dials->base_score};
    json_t *entry =
        json_pack("{ss sf sf sI si sf sf sf si si sI sb}", "id", id, "score", known->score, "catches",
                  known->catches, "last_catch", (json_int_t)(known->last_catch / 1000000000U), "sources",
                  known->sources, "churn", known->churn, "cost_seconds", cost_of(publisher, id, otherwise),
                  "flake_rate", known->flake_rate, "disagreements", known->disagreements, "runs", known->runs,
                  "last_run", (json_int_t)(record ? record_last(record)->origin->time / 1000000000U : 0),
                  "failed_last", record && record_last(record)->failed);
    json_array_append_new(publisher->tests, entry);
    return entry;
}

static void add_program(Publisher *publisher, const Trace *trace, GHashTable *taken)
{
    g_autofree char *start_id = g_strconcat(trace->name, CASE_SEPARATOR, NULL);
    double start = cost_of(publisher, start_id, 0);
    if (json_object_set_new(publisher->starts, trace->name, json_real(start)))
        return;
    publisher->longest_start = MAX(publisher->longest_start, start);
    g_autofree uint32_t *leaders = splitting_find_leaders(trace->scopes);
    for (uint32_t i = 0; i < trace->scopes->len; i++) {
        const Scope *scope = scope_at(trace->scopes, i);
        g_autofree char *id = g_strconcat(start_id, scope->name, NULL);
        json_t *entry =
            scope_is_case(scope) && set_add(taken, id) ? add_test(publisher, id, scope->seconds) : NULL;
        json_object_set_new(entry, "program", json_string(trace->name));
        if (leaders[i] != UINT32_MAX)
            json_object_set_new(entry, "with", json_sprintf("%s%u", start_id, leaders[i]));
    }
}

static void add_known_tests(Publisher *publisher, GHashTable *taken)
{
    const Selection *selection = publisher->selection;
    g_autoptr(GHashTable) shared = splitting_find_shared(selection);
    g_autoptr(GHashTable) rows = g_hash_table_new(g_str_hash, g_str_equal);
    EACH_POINTER (Test, row, selection->store->tests)
        g_hash_table_insert(rows, row->name, row);
    g_autoptr(GPtrArray) names = table_sorted_keys(selection->decisions);
    EACH_POINTER (const char, name, names) {
        const Trace *trace = ((const Decision *)g_hash_table_lookup(selection->decisions, name))->trace;
        const Test *row = g_hash_table_lookup(rows, name);
        double seconds = row && row->seconds > 0 ? MIN(row->seconds, INT32_MAX / 4) : publisher->usual_cost;
        if (!set_add(taken, name))
            continue;
        if (g_hash_table_contains(shared, name)) {
            json_object_set_new(publisher->every_lane, name, json_real(cost_of(publisher, name, seconds)));
            publisher->shared_cost += cost_of(publisher, name, seconds);
        } else if (trace && splitting_is_possible(selection->store, trace)) {
            add_program(publisher, trace, taken);
        } else if (g_hash_table_contains(publisher->records, name) || row) {
            add_test(publisher, name, seconds);
        }
    }
}

static bool is_case_of_any(const char *id, GHashTable *tests)
{
    for (const char *at = id; (at = strstr(at, CASE_SEPARATOR)); at++) {
        g_autofree char *test = g_strndup(id, (gsize)(at - id));
        if (g_hash_table_contains(tests, test))
            return true;
    }
    return false;
}

/* Those that only reports tell of. A case counts as a part of its test, where that is known. */
static void add_reported_tests(Publisher *publisher, GHashTable *taken)
{
    g_autoptr(GPtrArray) ids = table_sorted_keys(publisher->records);
    EACH_POINTER (const char, id, ids) {
        const Record *record = g_hash_table_lookup(publisher->records, id);
        if (days_between(record_last(record)->origin->time, publisher->view->now) <=
                publisher->view->dials->history_days &&
            !id_is_start(id) && !is_case_of_any(id, taken) && set_add(taken, id))
            add_test(publisher, id, publisher->usual_cost);
    }
}

static json_t *json_baselines(const History *history)
{
    enum { KEPT = 200 };
    json_t *list = json_array();
    EACH (const Baseline, baseline, history->baselines)
        if (baseline_end - baseline <= KEPT)
            json_array_append_new(list, json_pack("{ss ss si si}", "commit", baseline->commit, "set",
                                                  baseline->set, "functions", baseline->functions, "uncovered",
                                                  baseline->uncovered));
    return list;
}

static json_t *publish(Publisher *publisher, const History *history)
{
    const Viewpoint *view = publisher->view;
    g_autoptr(GArray) costs = numbers_new();
    EACH_ENTRY (id, const Record, record, publisher->records)
        if (record->cost >= 0)
            numbers_add(costs, record->cost);
    publisher->usual_cost = costs->len ? numbers_percentile(costs, 0.5) : view->dials->unknown_cost;
    g_autoptr(GHashTable) taken = table_new(NULL);
    if (publisher->selection->store)
        add_known_tests(publisher, taken);
    add_reported_tests(publisher, taken);

    json_t *dials = json_object();
    for (const Dial *dial = dial_table; dial->name; dial++)
        if (g_str_equal(dial->section, "dials"))
            json_object_set_new(dials, dial->name, json_real(dial_get(view->dials, dial)));
    double pace = health_pace(history, view);
    g_autoptr(GPtrArray) faults =
        health_find_faults(history, view, (publisher->longest_start + publisher->shared_cost) * pace);
    Digest seed = digest_text("seed");
    EACH_POINTER (const Batch, batch, history->batches)
        seed = digest_add(seed, batch->key);
    return json_pack("{si sI sI so so so s{sf so so} so s{sb so}}", "version", MANIFEST_VERSION, "time",
                     (json_int_t)(view->now / 1000000000U), "seed", (json_int_t)(uint32_t)seed.low, "variant",
                     json_text(view->variant), "dials", dials, "tests", publisher->tests, "calibration", "pace",
                     pace, "starts", publisher->starts, "every_lane", publisher->every_lane, "coverage",
                     json_baselines(history), "health", "healthy", !faults->len, "faults", json_texts(faults));
}

Manifest *manifest_make(const Selection *selection, uint64_t now, GError **error)
{
    const Project *project = selection->world->project;
    g_autoptr(History) empty = history_new();
    History *history = selection->store ? selection->store->history : empty;
    g_autoptr(GArray) aliases = aliases_read(project, error);
    if (!aliases)
        return NULL;
    Viewpoint view = {&project->settings->dials, origin_variant(), now, aliases, NULL};
    g_autoptr(GHashTable) records = records_find(history, &view);
    Publisher publisher = {
        selection, &view, records, .tests = json_array(), .starts = json_object(), .every_lane = json_object()};
    return manifest_parse(publish(&publisher, history), project->store, error);
}
