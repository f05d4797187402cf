/* Names and judges the children of a runner that knows its tests by name. */
#include "analyzer/analysis.h"
#include "analyzer/lineage.h"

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
    /* automake's TAP driver has awk write for it. */
    g_autoptr(GPtrArray) events = g_ptr_array_new();
    g_ptr_array_extend(events, process->events, NULL, NULL);
    EACH_POINTER (const Process, child, process->children)
        if (strstr(process_name(child), "awk") && !runner->list)
            g_ptr_array_extend(events, child->events, NULL, NULL);
    EACH_POINTER (const Event, event, events) {
        if (event->kind != DUMP__KIND__PATH)
            continue;
        g_autofree char *path = event_resolve(world, event);
        const struct stat *status = world_status(world, path);
        if (event->access & DUMP__ACCESS__WRITE && status->st_mode && nanoseconds(status->st_ctim) <= end &&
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

/* A secret in a command line was cut out, and then stands for any text. */
static bool matches_around_secrets(const char *recorded, const char *listed)
{
    g_autofree char *escaped = g_regex_escape_string(recorded, -1);
    g_auto(GStrv) parts = g_strsplit(escaped, SECRET_MARK, -1);
    g_autofree char *inner = g_strjoinv(".*", parts);
    g_autofree char *pattern = g_strconcat("\\A", inner, "\\z", NULL);
    return g_regex_match_simple(pattern, listed, G_REGEX_RAW | G_REGEX_DOTALL, 0);
}

/* A wrapper that the runner was told to use may come before the listed command. */
static char *key_of_child(const Process *child, GHashTable *listed_by_launch)
{
    const char *const *arguments = (const char *const *)child->arguments;
    for (const char *const *start = arguments; child->exec && *start; start++) {
        g_autofree char *key = runner_launch_key(child->exec->directory, start);
        if (g_hash_table_contains(listed_by_launch, key))
            return g_steal_pointer(&key);
    }
    return runner_launch_key(child->exec ? child->exec->directory : "", arguments);
}

static GHashTable *group_children(const Process *process, GHashTable *listed_by_launch)
{
    GHashTable *children = lists_new();
    EACH_POINTER (Process, child, process->children) {
        g_autofree char *key = key_of_child(child, listed_by_launch);
        g_ptr_array_add(lists_at(children, key), child);
        if (!strstr(key, SECRET_MARK))
            continue;
        EACH_ENTRY (other, void, unused, listed_by_launch)
            if (matches_around_secrets(key, other))
                g_ptr_array_add(lists_at(children, other), child);
    }
    return children;
}

/* Where the runner has left no verdict, as when it was interrupted, an exit status may be all that it goes by.
 */
static Verdict verdict_of(const ListedTest *test, const GPtrArray *processes, bool is_current)
{
    bool has_passed = is_current && !test->is_judged_by_output;
    EACH_POINTER (const Process, process, processes)
        has_passed &= !process->status && !process->is_under_valgrind;
    return test->verdict == VERDICT_UNKNOWN && has_passed ? VERDICT_PASSED : test->verdict;
}

/* Tests with one command and folder cannot be told apart, so each gets what all of them did. */
static void add_twins(Analysis *analysis, FoundSuite *suite, const GPtrArray *twins, const GPtrArray *processes,
                      bool is_current)
{
    EACH_POINTER (const ListedTest, listed, twins) {
        Verdict verdict = verdict_of(listed, processes, is_current);
        verdict = processes->len < twins->len ? MAX(verdict, VERDICT_UNKNOWN) : verdict;
        /* A test can fail without starting, as when its fixture has failed. */
        if (!processes->len && verdict != VERDICT_FAILED)
            continue;
        FoundTest *test = analysis_add_test(analysis, suite, listed->name, NULL);
        test->launch = suite->runner ? listed->definition : digest_add(test->launch, listed->definition);
        test->verdict = MAX(test->verdict, verdict);
        test->is_judged = true;
        test->is_judged_by_output = listed->is_judged_by_output;
        test->signal = listed->signal;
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

static bool add_listed(Analysis *analysis, Process *process, const RunnerCall *call, bool is_current)
{
    const Runner *runner = process_runner(process);
    Suite place;
    if (!runner->find_suite(call, &place))
        return false;
    FoundSuite *suite = suite_for(analysis, runner, place);
    g_autoptr(GError) error = NULL;
    GPtrArray *known = analysis->told ? g_hash_table_lookup(analysis->told->listings, &process->id) : NULL;
    g_autoptr(GPtrArray) listed =
        known ? g_ptr_array_ref(known) : runner_list(runner, analysis->world->project, &suite->place, &error);
    if (error) {
        suite_set_doubt(suite, "%s", error->message);
        return true;
    }
    if (is_current)
        runner->judge(call, &suite->place, listed);
    g_autoptr(GHashTable) by_launch = lists_new();
    EACH_POINTER (ListedTest, test, listed) {
        g_autofree char *key = runner_launch_key(test->directory, (const char *const *)test->command);
        g_ptr_array_add(lists_at(by_launch, key), test);
    }
    g_autoptr(GHashTable) children = group_children(process, by_launch);
    EACH_ENTRY (key, const GPtrArray, twins, by_launch)
        add_twins(analysis, suite, twins, lists_at(children, key), is_current);
    return true;
}

static ListedTest *name_child(const Process *child)
{
    const Process *process = child->parent;
    const Runner *runner =
        process && process->start && child->exec && child->pid != process->pid ? process_runner(process) : NULL;
    if (!runner || !runner->name_child)
        return NULL;
    RunnerCall call = {(const char *const *)process->arguments, .directory = process->start->directory};
    return runner->name_child(&call, (const char *const *)child->arguments, child->exec->directory);
}

/* The set of names that tests with different qualifiers have. */
static GHashTable *find_twins(const Recording *recording)
{
    GHashTable *twins = table_new(NULL);
    g_autoptr(GHashTable) qualifiers = table_new(g_free);
    EACH_POINTER (const Process, process, recording->processes) {
        ListedTest *test = name_child(process);
        if (!test)
            continue;
        const char *known = g_hash_table_lookup(qualifiers, test->runner_name);
        if (known && g_strcmp0(known, test->qualifier) != 0)
            set_add(twins, test->runner_name);
        g_hash_table_insert(qualifiers, g_strdup(test->runner_name), g_strdup(test->qualifier));
        listed_test_free(test);
    }
    return twins;
}

/* Their tests are the plain suite's, since only a run shows which there are. */
static bool add_named(Analysis *analysis, Process *process, const RunnerCall *call)
{
    const Runner *runner = process_runner(process);
    const Project *project = analysis->world->project;
    FoundSuite *suite = analysis->suites->pdata[0];
    analysis->twins = analysis->twins ? analysis->twins : find_twins(analysis->recording);
    bool has_tests = false;
    EACH_POINTER (Process, child, process->children) {
        g_autoptr(GPtrArray) tests = g_ptr_array_new_with_free_func((GDestroyNotify)listed_test_free);
        ListedTest *test = name_child(child);
        if (!test)
            continue;
        g_ptr_array_add(tests, test);
        const char *qualifier = test->qualifier && g_hash_table_contains(analysis->twins, test->runner_name)
                                    ? project_relative(project, test->qualifier)
                                    : ".";
        g_autofree char *name = g_str_equal(qualifier, ".")
                                    ? g_strdup(test->runner_name)
                                    : g_build_filename(qualifier, test->runner_name, NULL);
        test->name = runner_tidy_id(project, name);
        test->definition = digest_mix(test->definition, lineage_hash_launch(analysis->world, child));
        if (runner->judge)
            runner->judge(call, NULL, tests);
        else if (child->status && !child->is_alive)
            test->verdict = VERDICT_FAILED;
        g_autoptr(GPtrArray) processes = g_ptr_array_new();
        g_ptr_array_add(processes, child);
        add_twins(analysis, suite, tests, processes, true);
        has_tests = true;
    }
    if (has_tests && runner->stops_at_failure && process->status &&
        (process->status == STATUS_UNKNOWN || runner->stops_at_failure(call->arguments)))
        suite_set_doubt(suite, "%s stopped early", runner->name);
    return has_tests;
}

bool listed_find_tests(Analysis *analysis, Process *process)
{
    const Runner *runner = process_runner(process);
    if (!runner || !process_launch(process))
        return false;
    if (process->is_damaged)
        return true; /* its children cannot be named; verdicts_judge() says so */
    g_autoptr(GPtrArray) read = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) written = table_new(NULL);
    RunnerCall call = {(const char *const *)process->arguments, process_launch(process)->directory,
                       process->status, read, written};
    bool is_current = read_call(analysis, runner, process, &call);
    process->is_runner =
        runner->list ? add_listed(analysis, process, &call, is_current) : add_named(analysis, process, &call);
    return process->is_runner;
}
