#include <stdio.h>

#include "tools/reckon/common/incomplete.h"
#include "tools/reckon/common/verb.h"

static void print_suites(const Store *store)
{
    g_autoptr(GHashTable) latest = g_hash_table_new(g_str_hash, g_str_equal);
    EACH_POINTER (Run, run, store->runs)
        g_hash_table_insert(latest, run->suite, run);
    g_autoptr(GPtrArray) suites = table_sorted_keys(latest);
    EACH_POINTER (const char, suite, suites) {
        const Run *run = g_hash_table_lookup(latest, suite);
        g_autoptr(GDateTime) time = g_date_time_new_from_unix_local((gint64)(run->time / 1000000000U));
        g_autofree char *when = time ? g_date_time_format(time, "%F %R") : g_strdup("at an unknown time");
        printf("%-11s %s, last recorded %s%s%s\n", run->is_build ? "build" : "suite", suite, when,
               *run->doubt ? "; " : "", run->doubt);
    }
}

static int run(int count, char **arguments)
{
    g_autoptr(Project) project = verb_start(&verb_status, NULL, &count, &arguments, 0, 0);
    if (!project)
        return EXIT_BAD_USAGE;
    g_autoptr(World) world = world_new(project);
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store = store_open(world, &error);
    if (!store && error->code == ERROR_MISSING) {
        printf("%s; start with: reckon run -- make test\n", error->message);
        return EXIT_SUCCESS;
    }
    if (!store)
        return verb_fail(error);

    guint failed = 0;
    guint incomplete = 0;
    guint traces = 0;
    double seconds = 0;
    EACH_POINTER (const Test, test, store->tests) {
        failed += test->failed;
        seconds += test->seconds;
        incomplete += test->cause && !test->failed;
    }
    EACH_ENTRY (name, const GPtrArray, of_test, store->traces)
        traces += of_test->len;
    printf("store       %s, %ld kB, %u trace%s\n", project_relative(project, project->store),
           world_status(world, project->store)->st_size / 1000, traces, plural(traces));
    print_suites(store);
    printf("time        %.1f s, the sum of the tests' last runs\n", seconds);
    printf("tests       %u: %u traced, %u failed, %u incomplete\n", store->tests->len,
           store->tests->len - failed - incomplete, failed, incomplete);
    if (incomplete_print(store, false))
        puts("            reckon doctor says what to do");
    return EXIT_SUCCESS;
}

const Verb verb_status = {"status", "", "Show the store at a glance.", run};
