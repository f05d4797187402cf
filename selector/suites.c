#include "selector/suites.h"

static void suite_free(gpointer pointer)
{
    KnownSuite *suite = pointer;
    g_clear_pointer(&suite->listed, g_ptr_array_unref);
    g_ptr_array_unref(suite->runs);
    g_hash_table_unref(suite->tests);
    g_free(suite->list_error);
    g_free(suite);
}

static const Run *latest_run(const KnownSuite *suite)
{
    return suite->runs->pdata[0];
}

static void ask_runner(Project *project, KnownSuite *suite)
{
    const Run *run = latest_run(suite);
    const Runner *runner = runner_named(run->runner);
    g_autofree char *folder = project_absolute(project, run->folder);
    g_autoptr(GError) error = NULL;
    if (runner && runner->list)
        suite->listed = runner_list(runner, project, &(Suite){folder, run->configuration}, &error);
    if (!suite->listed)
        suite->list_error = error ? g_strdup(error->message)
                                  : g_strdup_printf("this reckon does not know the runner %s", run->runner);
}

/* A store from elsewhere may name any folder, and only a real build folder is worth a walk. */
void suites_add_folders(Project *project, const Run *run)
{
    EACH_POINTER (const Fact, fact, run->facts) {
        g_autofree char *folder = fact->kind == FACT_FOLDER ? project_absolute(project, fact->subject) : NULL;
        if (folder)
            project_owns_module(project, folder);
    }
}

GPtrArray *suites_find(Project *project, const Store *store)
{
    GPtrArray *suites = g_ptr_array_new_with_free_func(suite_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = store->runs->len; i--;) {
        Run *run = store->runs->pdata[i];
        KnownSuite *suite = g_hash_table_lookup(by_name, run->suite);
        if (!suite) {
            suite = g_new(KnownSuite, 1);
            *suite = (KnownSuite){
                run->suite, g_ptr_array_new(), g_hash_table_new(g_str_hash, g_str_equal), NULL, NULL, false};
            g_hash_table_insert(by_name, run->suite, suite);
            g_ptr_array_add(suites, suite);
        }
        g_ptr_array_add(suite->runs, run);
    }
    EACH_POINTER (Test, test, store->tests)
        g_hash_table_insert(((KnownSuite *)g_hash_table_lookup(by_name, test->run->suite))->tests, test->name,
                            test);
    EACH_POINTER (KnownSuite, suite, suites) {
        if (*latest_run(suite)->runner)
            ask_runner(project, suite);
        suites_add_folders(project, latest_run(suite));
    }
    return suites;
}

static bool has_complete_run(const KnownSuite *suite)
{
    EACH_POINTER (const Run, run, suite->runs)
        if (!*run->doubt)
            return true;
    return false;
}

/* A command that only built something says nothing about tests. */
static bool is_only_a_build(const KnownSuite *suite)
{
    EACH_POINTER (const Run, run, suite->runs)
        if (!run->is_build)
            return false;
    return !g_hash_table_size(suite->tests);
}

/* NULL if some run of the suite got to its end, and nothing has changed since that could add a test. */
static char *doubt_about(const KnownSuite *suite, Changes *changes)
{
    if (suite->list_error)
        return g_strdup(suite->list_error);
    const char *doubt = NULL;
    EACH_POINTER (const Run, run, suite->runs) {
        const char *since = *run->doubt && !suite->listed ? NULL : changes_since(changes, run)->doubt;
        if (!since && (!*run->doubt || suite->listed))
            return NULL;
        doubt = doubt ? doubt : since;
    }
    return doubt ? g_strdup(doubt)
                 : g_strdup_printf("no recorded run of `%s` got to its end: %s", suite->name,
                                   latest_run(suite)->doubt);
}

/* The recorded command was itself the test, as every child of a runner that could not be followed is. */
static bool is_one_test(const KnownSuite *suite)
{
    EACH_ENTRY (name, void, unused, suite->tests)
        return g_hash_table_size(suite->tests) == 1 && g_str_has_prefix(suite->name, name);
    return false;
}

/* Whether a suite that is free of doubt has since run all the tests of one that is not. */
static bool replaces(const KnownSuite *sound, const KnownSuite *doubted)
{
    if (latest_run(sound)->time <= latest_run(doubted)->time || is_only_a_build(sound) || is_one_test(sound))
        return false;
    EACH_ENTRY (name, void, unused, doubted->tests)
        if (!g_hash_table_contains(sound->tests, name))
            return false;
    guint count = g_hash_table_size(doubted->tests);
    return g_str_equal(doubted->name, UNKNOWN_SUITE) || (has_complete_run(doubted) && count) ||
           g_hash_table_size(sound->tests) > count;
}

void suites_find_doubts(const GPtrArray *suites, Changes *changes, GPtrArray *doubts)
{
    g_autoptr(GPtrArray) sound = g_ptr_array_new();
    EACH_POINTER (KnownSuite, suite, suites) { /* newest first */
        g_autofree char *doubt = is_only_a_build(suite) ? NULL : doubt_about(suite, changes);
        EACH_POINTER (const KnownSuite, other, sound)
            suite->is_replaced |= doubt && replaces(other, suite);
        if (!doubt)
            g_ptr_array_add(sound, suite);
        else if (!suite->is_replaced && !g_ptr_array_find_with_equal_func(doubts, doubt, g_str_equal, NULL))
            g_ptr_array_add(doubts, g_steal_pointer(&doubt));
    }
}
