/* add_evidence DAYS_AGO COUNT KIND: adds made-up rows or mutants to the store. All but the first four kinds are
 * bad. */
#include "core/store/store.h"

#include <stdlib.h>

static void add_mutant(Store *store, uint64_t time, const char *kind)
{
    g_autofree char *name = g_strdup_printf("mutant %lu", time);
    evidence_append_mutant(store->mutants, &(MeasuredMutant){time, 1, g_str_equal(kind, "data"), name,
                                                             g_str_equal(kind, "survivor") ? "test" : ""});
}

static void add_row(Store *store, uint64_t time, const char *kind)
{
    Evidence row = evidence_new("");
    row.time = time;
    row.is_full = word_in(kind, "full full-miss");
    row.all.tests = 100;
    row.by_module.tests = 50;
    row.by_function_share = g_str_equal(kind, "wide") ? 40 : g_str_equal(kind, "harmless") ? 100 : 10;
    row.by_function.tests = (guint)row.by_function_share;
    row.complete = g_str_equal(kind, "incomplete") ? 98 : 100;
    row.selection_seconds = g_str_equal(kind, "slow") ? 1.5 : 0.1;
    row.predicted = digest_text("one machine");
    row.recorded = word_in(kind, "mispredicted harmless") ? digest_text("another") : row.predicted;
    row.failures = 2;
    if (word_in(kind, "miss full-miss"))
        g_ptr_array_add(row.misses, g_strdup("test"));
    evidence_append_copy(store->evidence, &row);
    evidence_clear(&row);
}

int main(int count, char **arguments)
{
    g_autoptr(Project) project = count == 4 ? project_open(NULL, NULL, NULL, NULL) : NULL;
    g_autoptr(World) world = project ? world_new(project) : NULL;
    g_autoptr(Store) store = world ? store_open_to_write(world, NULL) : NULL;
    if (!store)
        return EXIT_FAILURE;
    uint64_t time = (uint64_t)(g_get_real_time() - strtol(arguments[1], NULL, 10) * G_TIME_SPAN_DAY) * 1000;
    for (long left = strtol(arguments[2], NULL, 10); left > 0; left--)
        (word_in(arguments[3], "function data survivor") ? add_mutant : add_row)(store, time++, arguments[3]);
    return !store_commit(store, world, NULL);
}
