/* Under plain make or a shell: which tests passed, and whether the run got to all of them. */
#include "analyzer/analysis.h"
#include "analyzer/lineage.h"
#include "core/runner/make.h"
#include "core/runner/shell.h"

static const char *const *arguments_of(const Process *process)
{
    return (const char *const *)process->arguments;
}

static bool tells_valgrind_to_fail(const Process *process)
{
    for (; process; process = process->parent)
        for (GStrv argument = process->arguments; *argument; argument++)
            if (g_str_has_prefix(*argument, "--error-exitcode"))
                return true;
    return false;
}

static Verdict own_verdict(const Process *top)
{
    const Process *last = top->successor ? top->successor : top;
    const char *detail = NULL;
    if (top->status == STATUS_UNKNOWN) /* killed, unless it could not have told us */
        return top->is_alive || process_blind_spot(last, &detail) || process_blind_spot(top, &detail)
                   ? VERDICT_UNKNOWN
                   : VERDICT_FAILED;
    if (top->status)
        return VERDICT_FAILED;
    if (!top->is_under_valgrind)
        return VERDICT_PASSED;
    for (const Process *above = top->parent; above; above = above->parent)
        if (above->pid != top->pid)
            return above->status ? VERDICT_UNKNOWN : VERDICT_PASSED;
    return tells_valgrind_to_fail(last) ? VERDICT_UNKNOWN : VERDICT_PASSED;
}

/* The set of processes under which some test or runner did not pass. */
static GHashTable *find_explained(const Analysis *analysis)
{
    GHashTable *explained = g_hash_table_new(NULL, NULL);
    EACH_POINTER (const Process, process, analysis->recording->processes) {
        bool is_top = process->test && g_ptr_array_find(process->test->tops, process, NULL);
        if (is_top ? own_verdict(process) != VERDICT_FAILED && process->test->verdict != VERDICT_FAILED
                   : !(process->status && !process->test && (process_is_make(process) || process->is_runner)))
            continue;
        for (const Process *above = process->parent; above && g_hash_table_add(explained, (gpointer)above);)
            above = above->parent;
    }
    return explained;
}

/* A line that fails although its tests passed, as `! ./test` does, has judged them. */
static Verdict verdict_in_line(const Process *top, GHashTable *explained)
{
    Verdict verdict = own_verdict(top);
    for (const Process *above = top->parent; above && !process_is_make(above) && verdict == VERDICT_PASSED;
         above = above->parent) {
        if (above->is_damaged)
            verdict = VERDICT_UNKNOWN;
        else if (above->status > 0 && !g_hash_table_contains(explained, above))
            verdict = VERDICT_FAILED;
    }
    return verdict;
}

static bool keeps_going(const Process *make)
{
    for (; make; make = make->parent)
        if (process_is_make(make) && make_keeps_going(arguments_of(make)))
            return true;
    return false;
}

/* Even with -k, a failing line keeps make from the rest of its recipe. Returns a program that was left. */
static char *program_not_started(const Analysis *analysis, const Process *make)
{
    World *world = analysis->world;
    g_autoptr(GHashTable) started = table_new(NULL);
    EACH_POINTER (const Process, process, analysis->recording->processes)
        EACH_POINTER (const Event, event, process->events)
            if (event->kind == DUMP__KIND__MODULE || event->kind == DUMP__KIND__EXEC ||
                (process->test && event_reads_file(event)))
                g_hash_table_add(started, event_resolve(world, event));
    EACH_POINTER (const Event, event, make->events) {
        g_autofree char *path = event->kind == DUMP__KIND__PATH ? event_resolve(world, event) : NULL;
        uint32_t mode = path ? world_status(world, path)->st_mode : 0;
        if (S_ISREG(mode) && mode & S_IXUSR && project_contains(world->project, path) &&
            !tree_is_source(path) && !strstr(path_base_name(path), ".so") &&
            !g_hash_table_contains(started, path))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static bool hides_children(Dump__Cause cause)
{
    return cause && cause != DUMP__CAUSE__STATIC_PROGRAM && cause != DUMP__CAUSE__IO_URING &&
           cause != DUMP__CAUSE__OUTSIDE_PEER && cause != DUMP__CAUSE__UNKNOWN_PATH &&
           cause != DUMP__CAUSE__GO_PROGRAM;
}

static const char *first_failure(const Process *shell)
{
    EACH_POINTER (const Process, child, shell->children)
        if (child->status)
            return process_name(child);
    return "";
}

static void check_runner_process(const Analysis *analysis, FoundSuite *suite, const Process *process,
                                 GHashTable *explained)
{
    const char *name = process_name(process);
    const char *detail = NULL;
    Dump__Cause cause = process_blind_spot(process, &detail);
    bool is_line = !process->parent || process_is_make(process->parent);
    if (hides_children(cause) || (!process->parent && process != analysis->recording->root)) {
        suite_set_doubt(suite,
                        "some of its dumps are missing or damaged, or could not be attributed to a test");
        suite->has_lost_dumps = true;
    } else if (!process->status || process->is_runner || cause ||
               (process->successor && !process_is_make(process))) {
        return;
    } else if (process_is_make(process)) {
        g_autofree char *left = keeps_going(process) ? program_not_started(analysis, process) : NULL;
        if (process->status == STATUS_UNKNOWN || !keeps_going(process) || left ||
            !g_hash_table_contains(explained, process))
            suite_set_doubt(suite, "%s stopped early%s%s", name, left ? ", before " : "",
                            left ? project_relative(analysis->world->project, left) : "");
    } else if (g_hash_table_contains(explained, process)) {
        if (process->status == STATUS_UNKNOWN ||
            (process_is_interpreter(process) &&
             shell_may_stop_early(arguments_of(process), first_failure(process))))
            suite_set_doubt(suite, "%s may have stopped at a failing test", name);
    } else if (is_line && (!process->parent || process->parent->status)) {
        suite_set_doubt(suite, "%s failed or did not finish", name);
    }
}

void verdicts_judge(Analysis *analysis)
{
    g_autoptr(GHashTable) explained = find_explained(analysis);
    EACH_POINTER (FoundTest, test, analysis->tests) {
        EACH_POINTER (const Process, top, test->tops) {
            if (test->is_judged)
                break;
            Verdict verdict = verdict_in_line(top, explained);
            test->verdict = MAX(test->verdict, verdict);
            test->launch = digest_add(test->launch, lineage_hash_launch(analysis->world, top));
        }
    }
    EACH_POINTER (const Process, process, analysis->recording->processes)
        if (!process->test && !process_is_under_runner(process))
            check_runner_process(analysis, analysis->suites->pdata[0], process, explained);
}
