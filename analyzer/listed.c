/* Names and judges the children of a runner that can list its tests. */
#include "analyzer/analysis.h"

static bool is_unchanged(World *world, const char *path, const Event *event)
{
    return file_identity(world_status(world, path)) == event->identity;
}

/* False if a file that defines the tests has changed since, so that today's list may not be the one that ran.
 */
static bool read_call(const Analysis *analysis, const Runner *runner, const Process *process, RunnerCall *call)
{
    World *world = analysis->world;
    uint64_t end = process_end(process);
    bool is_current = true;
    EACH_POINTER (const Event, event, process->events) {
        if (event->kind != DUMP__KIND__PATH)
            continue;
        g_autofree char *path = event_resolve(world, event);
        const struct stat *status = world_status(world, path);
        if (event->access & DUMP__ACCESS__REPLACE && status->st_mode && nanoseconds(status->st_ctim) <= end &&
            nanoseconds(status->st_ctim) + CLOCK_SLACK >= event->time)
            set_add(call->written, path);
        if (!event_reads_file(event))
            continue;
        is_current &= !runner->defines_tests(path) || is_unchanged(world, path, event) ||
                      writes_last_before(analysis->writes, path, end);
        g_ptr_array_add(call->read, g_steal_pointer(&path));
    }
    return is_current;
}

static char *launch_key(const char *directory, GStrv command)
{
    g_autofree char *words = g_strjoinv("\1", command);
    return g_strconcat(directory, "\1", words, NULL);
}

/* A secret in a command line was cut out, and then stands for any text. */
static bool matches_around_secrets(const char *recorded, const char *listed)
{
    g_autofree char *escaped = g_regex_escape_string(recorded, -1);
    g_auto(GStrv) parts = g_strsplit(escaped, SECRET_MARK, -1);
    g_autofree char *inner = g_strjoinv(".*", parts);
    g_autofree char *pattern = g_strconcat("\\A", inner, "\\z", NULL);
    return g_regex_match_simple(pattern, listed, G_REGEX_RAW | G_REGEX_DOTALL, 0);
}

static GHashTable *group_children(const Process *process, GHashTable *listed_by_launch)
{
    GHashTable *children = lists_new();
    EACH_POINTER (Process, child, process->children) {
        g_autofree char *key =
            child->exec ? launch_key(child->exec->directory, child->arguments) : g_strdup("");
        g_ptr_array_add(lists_at(children, key), child);
        if (!strstr(key, SECRET_MARK))
            continue;
        EACH_ENTRY (other, void, unused, listed_by_launch)
            if (matches_around_secrets(key, other))
                g_ptr_array_add(lists_at(children, other), child);
    }
    return children;
}

/* Tests with one command and folder cannot be told apart, so each gets what all of them did. */
static void add_twins(Analysis *analysis, FoundSuite *suite, const GPtrArray *twins, const GPtrArray *processes,
                      GHashTable *failures)
{
    EACH_POINTER (const ListedTest, listed, twins) {
        Verdict verdict = failures && processes->len >= twins->len ? VERDICT_PASSED : VERDICT_UNKNOWN;
        if (failures && g_hash_table_contains(failures, listed->runner_name))
            verdict = VERDICT_FAILED;
        /* A test can fail without starting, as when its fixture has failed. */
        if (!processes->len && verdict != VERDICT_FAILED)
            continue;
        FoundTest *test = analysis_add_test(analysis, suite, listed->name, NULL);
        test->launch = listed->definition;
        test->verdict = MAX(test->verdict, verdict);
        test->is_judged = true;
        test->is_judged_by_output = listed->is_judged_by_output;
        EACH_POINTER (Process, process, processes)
            analysis_add_test(analysis, suite, listed->name, process);
    }
}

static FoundSuite *suite_for(Analysis *analysis, const Runner *runner, Suite place)
{
    const char *folder = project_relative(analysis->world->project, place.folder);
    g_autofree char *name = g_strdup_printf("%s in %s%s%s", runner->name, folder,
                                            *place.configuration ? " for " : "", place.configuration);
    EACH_POINTER (FoundSuite, suite, analysis->suites) {
        if (suite->runner && g_str_equal(suite->name, name)) {
            g_free(place.folder);
            g_free(place.configuration);
            return suite;
        }
    }
    return analysis_add_suite(analysis, runner, place, g_steal_pointer(&name));
}

bool listed_find_tests(Analysis *analysis, Process *process)
{
    const Runner *runner = runner_named(process_executable_name(process));
    if (!runner)
        return false;
    g_autoptr(GPtrArray) read = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) written = table_new(NULL);
    RunnerCall call = {(const char *const *)process->arguments, process->status, read, written};
    bool is_current = read_call(analysis, runner, process, &call);
    Suite place;
    if (process->is_damaged)
        return true; /* its children cannot be named; verdicts_judge() says so */
    if (!runner->find_suite(&call, &place))
        return false;

    FoundSuite *suite = suite_for(analysis, runner, place);
    process->is_runner = true;
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) listed = runner_list(runner, analysis->world->project, &suite->place, &error);
    if (!listed) {
        suite_set_doubt(suite, "%s", error->message);
        return true;
    }
    g_autoptr(GHashTable) failures = is_current ? runner->failures(&call, &suite->place) : NULL;
    g_autoptr(GHashTable) by_launch = lists_new();
    EACH_POINTER (ListedTest, test, listed) {
        g_autofree char *key = launch_key(test->directory, test->command);
        g_ptr_array_add(lists_at(by_launch, key), test);
    }
    g_autoptr(GHashTable) children = group_children(process, by_launch);
    EACH_ENTRY (key, const GPtrArray, twins, by_launch)
        add_twins(analysis, suite, twins, lists_at(children, key), failures);
    return true;
}
