#include "reports/bars.h"

#include "core/base/moment.h"
#include "core/base/statistics.h"

typedef struct {
    GPtrArray *rows; /* Evidence, oldest first */
    const Dials *wanted;
    GArray *bars;
} Gate;

static void bar_clear(gpointer bar)
{
    g_free(((Bar *)bar)->measured);
    g_free(((Bar *)bar)->threshold);
}

static void add(Gate *gate, Bar bar)
{
    g_array_append_val(gate->bars, bar);
}

/* A run without a store chose nothing, and shows nothing. */
static bool is_selective(const Evidence *row)
{
    return !row->is_full && !*row->ladder;
}

static void measure_window(Gate *gate)
{
    const Dials *wanted = gate->wanted;
    guint selective = 0;
    guint full = 0;
    double days = 0;
    EACH_POINTER (const Evidence, row, gate->rows) {
        selective += is_selective(row);
        full += row->is_full;
        days = days_between(((const Evidence *)gate->rows->pdata[0])->time, row->time);
    }
    add(gate,
        (Bar){"window", g_strdup_printf("%u selective and %u full runs, %.1f days", selective, full, days),
              g_strdup_printf("%g and %g, %g days", wanted->selective_runs, wanted->full_runs, wanted->days),
              selective >= wanted->selective_runs && full >= wanted->full_runs && days >= wanted->days});
}

/* A miss in a full run counts against recall, and any other against the misses. */
static void measure_misses(Gate *gate)
{
    guint misses = 0;
    double recall = 1;
    guint with_recall = 0;
    EACH_POINTER (const Evidence, row, gate->rows) {
        misses += row->is_full ? 0 : row->misses->len;
        with_recall += row->is_full && evidence_has_recall(row);
        recall = row->is_full && evidence_has_recall(row) ? MIN(recall, evidence_recall(row)) : recall;
    }
    add(gate, (Bar){"unexplained misses", g_strdup_printf("%u", misses),
                    g_strdup_printf("at most %g", gate->wanted->misses), misses <= gate->wanted->misses});
    add(gate, (Bar){"recall on full runs",
                    with_recall ? g_strdup_printf("%.2f, the least of %u", recall, with_recall)
                                : g_strdup("no full run had a failure"),
                    g_strdup_printf("at least %g", gate->wanted->recall), recall >= gate->wanted->recall});
}

static void measure_mutation(Gate *gate, const GArray *mutants, uint64_t since)
{
    g_autoptr(GHashTable) names = table_new(NULL);
    guint counts[2] = {0};
    bool are_all[2] = {false};
    guint missed = 0;
    EACH (const MeasuredMutant, mutant, mutants) {
        if (mutant->time < since)
            continue;
        are_all[mutant->is_data] |= !*mutant->name;
        counts[mutant->is_data] += *mutant->name && set_add(names, mutant->name);
        missed += *mutant->misses != '\0';
    }
    const Dials *wanted = gate->wanted;
    add(gate, (Bar){"mutation",
                    g_strdup_printf("%s%u function, %s%u data, %u missed", are_all[0] ? "all " : "", counts[0],
                                    are_all[1] ? "all " : "", counts[1], missed),
                    g_strdup_printf("%g and %g, none missed", wanted->function_mutants, wanted->data_mutants),
                    !missed && (are_all[0] || counts[0] >= wanted->function_mutants) &&
                        (are_all[1] || counts[1] >= wanted->data_mutants)});
}

static void measure_traces(Gate *gate)
{
    const Dials *wanted = gate->wanted;
    guint eligible = 0;
    guint wrong[2] = {0}; /* by whether a trace was trusted */
    EACH_POINTER (const Evidence, row, gate->rows) {
        eligible += (double)row->complete / MAX(row->all.tests, 1) >= wanted->complete_traces;
        if (digest_known(row->predicted) && !digest_same(row->predicted, row->recorded))
            wrong[row->by_function_share < row->all.tests]++;
    }
    double runs = MAX(gate->rows->len, 1);
    add(gate, (Bar){"eligibility", g_strdup_printf("%.0f%% of runs", 100 * eligible / runs),
                    g_strdup_printf("%g%% of runs, with %g%% complete", 100 * wanted->eligible_runs,
                                    100 * wanted->complete_traces),
                    eligible / runs >= wanted->eligible_runs});
    add(gate, (Bar){"fingerprint prediction",
                    g_strdup_printf("%u wrong and trusted, %.0f%% harmless", wrong[1], 100 * wrong[0] / runs),
                    g_strdup_printf("none, and at most %g%%", 100 * wanted->harmless_predictions),
                    !wrong[1] && wrong[0] / runs <= wanted->harmless_predictions});
}

static void measure_gains(Gate *gate)
{
    g_autoptr(GArray) times = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) shares = g_array_new(false, false, sizeof(double));
    EACH_POINTER (const Evidence, row, gate->rows) {
        g_array_append_val(times, row->selection_seconds);
        if (is_selective(row) && row->by_module.tests)
            g_array_append_val(shares, (double){row->by_function_share / row->by_module.tests});
    }
    double seconds = numbers_percentile(times, 0.95);
    double payoff = numbers_percentile(shares, 0.5);
    add(gate, (Bar){"selection time",
                    times->len ? g_strdup_printf("%.2f s at the 95th percentile", seconds) : g_strdup("no run"),
                    g_strdup_printf("at most %g s", gate->wanted->selection_seconds),
                    times->len && seconds <= gate->wanted->selection_seconds});
    add(gate, (Bar){"payoff",
                    shares->len ? g_strdup_printf("%.2f of module level, in the median", payoff)
                                : g_strdup("no run had a change"),
                    g_strdup_printf("at most %g", gate->wanted->payoff),
                    shares->len ? payoff <= gate->wanted->payoff : gate->wanted->payoff >= 1});
}

GArray *bars_measure(const Store *store, const Dials *thresholds, uint64_t since)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    EACH (Evidence, row, store->evidence)
        if (row->time >= since)
            g_ptr_array_add(rows, row);
    Gate gate = {rows, thresholds, g_array_new(false, false, sizeof(Bar))};
    g_array_set_clear_func(gate.bars, bar_clear);
    measure_window(&gate);
    measure_misses(&gate);
    measure_mutation(&gate, store->mutants, since);
    measure_traces(&gate);
    measure_gains(&gate);
    return gate.bars;
}

json_t *bar_json(const Bar *bar)
{
    return json_pack("{ss ss ss sb}", "bar", bar->name, "measured", bar->measured, "threshold", bar->threshold,
                     "passed", bar->passes);
}
