#include "core/base/moment.h"
#include "reports/bars.h"
#include "tools/reckon/common/query.h"

#include <stdio.h>

static bool prune(World *world, uint64_t before, GError **error)
{
    g_autoptr(Store) store = store_open_to_write(world, error);
    if (!store)
        return false;
    guint rows = array_upper_bound(store->evidence, before - !!before);
    g_array_remove_range(store->evidence, 0, rows);
    g_array_remove_range(store->mutants, 0, array_upper_bound(store->mutants, before - !!before));
    if (!store_commit(store, world, error))
        return false;
    verb_say("pruned %u row%s", rows, plural(rows));
    return true;
}

/* True if every bar is cleared. */
static bool report(const Store *store, const GArray *bars, uint64_t since, bool as_json)
{
    bool passes = true;
    json_t *list = json_array();
    json_t *misses = json_array();
    EACH (const Bar, bar, bars) {
        passes &= bar->passes;
        json_array_append_new(list, bar_json(bar));
        if (!as_json)
            printf("%-4s  %-22s  %-42s  needs %s\n", bar->passes ? "ok" : "FAIL", bar->name, bar->measured,
                   bar->threshold);
    }
    double held = 0;
    guint chosen = 0;
    EACH (const Evidence, row, store->evidence) {
        held += row->time >= since ? row->held_by_child : 0;
        chosen += row->time >= since ? row->by_function.tests : 0;
        for (guint i = 0; row->time >= since && i < row->misses->len; i++) {
            json_array_append_new(misses, json_text(row->misses->pdata[i]));
            if (!as_json)
                printf("missed in a %s run: %s\n", evidence_mode(row), (const char *)row->misses->pdata[i]);
        }
    }
    json_t *flaky = json_array();
    EACH (const Evidence, row, store->evidence) {
        for (guint i = 0; row->time >= since && i < row->flaky_misses->len; i++) {
            json_array_append_new(flaky, json_text(row->flaky_misses->pdata[i]));
            if (!as_json)
                printf("missed, and known to be flaky: %s\n", (const char *)row->flaky_misses->pdata[i]);
        }
    }
    held /= MAX(chosen, 1);
    g_autoptr(json_t) document = json_pack("{sb so so so sf}", "passed", passes, "bars", list, "misses", misses,
                                           "flaky_misses", flaky, "held_by_untraced_child", held);
    if (as_json)
        verb_print_json(json_incref(document));
    else
        printf("%.0f%% of the selected tests were held in only by a child that cannot be traced.\n%s\n",
               100 * held,
               passes ? "Every bar is cleared: turn on --mode live."
                      : "Not every bar is cleared: stay in shadow mode.");
    return passes;
}

static int run(int count, char **arguments)
{
    g_autofree char *since_text = NULL;
    g_autofree char *before_text = NULL;
    gboolean as_json = false;
    const GOptionEntry options[] = {{"since", 0, 0, G_OPTION_ARG_FILENAME, &since_text,
                                     "Count only what is not older than this date or age", "WHEN"},
                                    {"prune-before", 0, 0, G_OPTION_ARG_FILENAME, &before_text,
                                     "First delete the rows and mutants that are older", "WHEN"},
                                    {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL},
                                    {0}};
    g_autoptr(Project) project = verb_start(&verb_gate, options, &count, &arguments, 0, 0);
    if (!project)
        return EXIT_BAD_USAGE;
    g_autoptr(GError) error = NULL;
    g_autoptr(World) world = world_new(project);
    uint64_t since = 0;
    uint64_t before = 0;
    if ((since_text && !moment_parse("--since", since_text, &since, &error)) ||
        (before_text &&
         !(moment_parse("--prune-before", before_text, &before, &error) && prune(world, before, &error))))
        return verb_fail(error);
    g_autoptr(Store) store = store_open(world, &error);
    if (!store && error->code != ERROR_MISSING)
        return verb_fail(error);
    store = store ? store : store_new();
    g_autoptr(GArray) bars = bars_measure(store, &project->settings->dials, since);
    return report(store, bars, since, as_json) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Verb verb_gate = {
    "gate", "",
    "Say whether the stored evidence is enough to turn skipping on.\nExit status 1: some bar is not cleared.",
    run};
