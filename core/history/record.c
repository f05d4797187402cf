#include "core/history/record.h"

#include "core/base/moment.h"
#include "core/base/statistics.h"
#include "core/history/aliases.h"

#include <math.h>

/* The results at one commit, in one order. Each array is by whether they failed. */
typedef struct {
    guint count[2], first[2];
} Setting;

typedef struct {
    const Viewpoint *view;
    const Dials *dials;
    Record *record;
    GPtrArray *settings; /* by sample */
    GHashTable *caught, *sources;
} Judge;

static const Sample *sample_at(const Record *record, guint index)
{
    return &g_array_index(record->samples, Sample, index);
}

static double age(const Judge *judge, const Sample *sample)
{
    return days_between(sample->origin->time, judge->view->now);
}

static double halved(double amount, double half_life)
{
    return amount > 0 ? exp2(-amount / half_life) : 1;
}

static bool is_flake(const Judge *judge, guint index)
{
    const Setting *setting = judge->settings->pdata[index];
    return setting->count[false] && setting->count[true];
}

static void group_samples(Judge *judge, GHashTable *groups)
{
    for (guint i = 0; i < judge->record->samples->len; i++) {
        const Sample *sample = sample_at(judge->record, i);
        gpointer key =
            GSIZE_TO_POINTER(digest_mix_number(digest_text(sample->origin->commit), sample->origin->order).low);
        Setting *setting = g_hash_table_lookup(groups, key);
        if (!setting)
            g_hash_table_insert(groups, key, setting = g_new0(Setting, 1));
        setting->first[sample->failed] = setting->count[sample->failed]++ ? setting->first[sample->failed] : i;
        g_ptr_array_add(judge->settings, setting);
    }
}

/* Each result on the smaller side is one disagreement, from the moment that both sides are there. */
static void count_flakes(Judge *judge)
{
    Record *record = judge->record;
    for (guint i = 0; i < record->samples->len; i++) {
        const Setting *setting = judge->settings->pdata[i];
        bool failed = sample_at(record, i)->failed;
        guint moment = MAX(i, setting->first[!failed]);
        if (!is_flake(judge, i) || failed != (setting->count[true] <= setting->count[false]) ||
            age(judge, sample_at(record, moment)) > judge->dials->history_days)
            continue;
        record->disagreements++;
        record->flake_rate += halved(record->samples->len - 1 - moment, judge->dials->flake_half_life);
    }
    record->flake_rate = MIN(record->flake_rate / MAX(record->runs, 1), 1);
}

/* Flags the failures that lie in a span in which many sources failed. */
static bool *find_outages(const Judge *judge)
{
    const Record *record = judge->record;
    guint count = record->samples->len;
    bool *is_outage = g_new0(bool, count);
    g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL); /* a source in the span to its last failure */
    for (guint start = 0, end = 0, flagged = 0; end < count; end++) {
        const Sample *last = sample_at(record, end);
        if (!last->failed)
            continue;
        g_hash_table_insert(latest, GSIZE_TO_POINTER(last->origin->source), (gpointer)last);
        for (const Sample *first = sample_at(record, start);
             days_between(first->origin->time, last->origin->time) * 24 * 60 > judge->dials->outage_minutes;
             first++, start++)
            if (g_hash_table_lookup(latest, GSIZE_TO_POINTER(first->origin->source)) == first)
                g_hash_table_remove(latest, GSIZE_TO_POINTER(first->origin->source));
        for (flagged = MAX(flagged, start);
             g_hash_table_size(latest) >= judge->dials->outage_sources && flagged <= end; flagged++)
            is_outage[flagged] = true;
    }
    return is_outage;
}

static void add_catch(Judge *judge, const Origin *origin)
{
    const Dials *dials = judge->dials;
    if (!g_hash_table_add(judge->caught,
                          GSIZE_TO_POINTER(digest_mix_number(digest_text(origin->commit), origin->source).low)))
        return;
    judge->record->catches += (double[]){dials->local_catch, dials->pr_catch, dials->main_catch}[origin->where];
    judge->record->last_catch = MAX(judge->record->last_catch, origin->time);
    judge->record->sources += (guint)g_hash_table_add(judge->sources, GSIZE_TO_POINTER(origin->source));
}

static void count_catches(Judge *judge)
{
    const Record *record = judge->record;
    g_autofree bool *is_outage = find_outages(judge);
    const Origin *red = NULL; /* the first failure of main's present red stretch that may be a catch */
    uint64_t red_order = 0;
    bool is_red = false;
    for (guint i = 0; i < record->samples->len; i++) {
        const Sample *sample = sample_at(record, i);
        const Origin *origin = sample->origin;
        bool may_catch = sample->failed && !is_flake(judge, i) && !is_outage[i];
        if (origin->where != WHERE_MAIN) {
            if (may_catch && !is_red)
                add_catch(judge, origin);
        } else if (sample->failed) {
            is_red |= !is_flake(judge, i);
            red = red || !may_catch ? red : origin;
            red_order = origin->order;
        } else {
            if (red && !is_flake(judge, i) && origin->order == red_order)
                add_catch(judge, red);
            red = NULL;
            is_red = false;
        }
    }
}

static void find_cost(Judge *judge)
{
    g_autoptr(GArray) recent = numbers_new();
    double latest[] = {-1, -1}; /* by whether it failed */
    EACH (const Sample, sample, judge->record->samples) {
        if (sample->seconds < 0)
            continue;
        latest[sample->failed] = sample->seconds;
        if (!sample->failed && sample->origin->where != WHERE_LOCAL &&
            age(judge, sample) <= judge->dials->cost_days)
            numbers_add(recent, sample->seconds);
    }
    double seconds =
        recent->len ? numbers_percentile(recent, judge->dials->cost_percentile) : latest[latest[false] < 0];
    judge->record->cost = round(seconds * 1e6) / 1e6;
}

/* True if it has ever failed. */
static bool find_churn(Judge *judge)
{
    Record *record = judge->record;
    double runs = 0;
    bool has_failed = false;
    EACH (const Sample, sample, record->samples) {
        has_failed |= sample->failed;
        if (age(judge, sample) > judge->dials->history_days)
            continue;
        double weight = halved(floor(age(judge, sample)), judge->dials->churn_half_life);
        record->runs++;
        runs += weight;
        record->churn += sample->failed * weight;
    }
    record->churn = runs > 0 ? record->churn / runs : 0;
    return has_failed;
}

static void judge_record(const Viewpoint *view, Record *record)
{
    const Dials *dials = view->dials;
    Judge judge = {view, dials, record, NULL, NULL, NULL};
    find_cost(&judge);
    if (find_churn(&judge)) {
        g_autoptr(GHashTable) groups = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        g_autoptr(GPtrArray) settings = g_ptr_array_new();
        g_autoptr(GHashTable) caught = g_hash_table_new(NULL, NULL);
        g_autoptr(GHashTable) sources = g_hash_table_new(NULL, NULL);
        judge = (Judge){view, dials, record, settings, caught, sources};
        group_samples(&judge, groups);
        count_flakes(&judge);
        count_catches(&judge);
    }
    double freshness =
        dials->catch_floor +
        (1 - dials->catch_floor) * halved(days_between(record->last_catch, view->now), dials->catch_half_life);
    record->score = dials->base_score +
                    dials->record_weight * (1 - halved(record->catches, dials->catch_saturation)) * freshness +
                    dials->breadth_weight * (1 - halved(record->sources, dials->source_saturation)) +
                    dials->churn_weight * record->churn;
}

static void record_free(gpointer record)
{
    g_array_unref(((Record *)record)->samples);
    g_free(record);
}

/* NULL if it is not wanted. */
static Record *record_for(GHashTable *records, const Viewpoint *view, const char *id, uint64_t time)
{
    g_autofree char *today = aliases_follow(view->aliases, id, time);
    Record *record = g_hash_table_lookup(records, today);
    if (!record && (!view->only || g_hash_table_contains(view->only, today))) {
        record = g_new0(Record, 1);
        record->samples = g_array_new(false, false, sizeof(Sample));
        g_hash_table_insert(records, g_steal_pointer(&today), record);
    }
    return record;
}

GHashTable *records_find(History *history, const Viewpoint *view)
{
    typedef struct {
        Record *record;
        guint era; /* one more than the number of aliases that no longer applied when it was looked up */
    } Known;
    GHashTable *records = table_new(record_free);
    g_autofree Known *known = g_new0(Known, history->ids->len + 1);
    history_sort(history);
    EACH_POINTER (const Batch, batch, history->batches) {
        const Origin *origin = &batch->origin;
        guint era = 1 + (view->aliases ? array_upper_bound(view->aliases, origin->time) : 0);
        if (!g_str_equal(origin->variant, view->variant))
            continue;
        EACH (const Result, result, batch->results) {
            if (result->kind > RESULT_FAILED)
                continue;
            if (known[result->id].era != era)
                known[result->id] =
                    (Known){record_for(records, view, history_id(history, result), origin->time), era};
            Sample sample = {origin, result->seconds, result->kind == RESULT_FAILED};
            if (known[result->id].record)
                g_array_append_val(known[result->id].record->samples, sample);
        }
    }
    EACH_ENTRY (id, Record, record, records)
        judge_record(view, record);
    return records;
}

GHashTable *records_of_project(const Project *project, History *history, const char *variant, GHashTable *only,
                               GError **error)
{
    g_autoptr(GArray) aliases = aliases_read(project, error);
    return aliases ? records_find(history,
                                  &(Viewpoint){&project->settings->dials, variant, moment_now(), aliases, only})
                   : NULL;
}
