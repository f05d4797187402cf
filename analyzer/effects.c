/* What `reckon run` must know to skip a test: how it starts, and what it leaves behind for others. */
#include "analyzer/analysis.h"
#include "analyzer/lineage.h"

#include <string.h>

typedef struct {
    Analysis *analysis;
    GHashTable *watched;     /* the set of paths that something outside the tests looked at */
    GHashTable *handed_over; /* the set of stored paths that one test read from another */
    GHashTable *servers;     /* the set of tests that serve others */
} Effects;

static void find_readers(Effects *effects)
{
    Analysis *analysis = effects->analysis;
    EACH_POINTER (const Process, process, analysis->recording->processes) {
        EACH_POINTER (const Event, event, process->events) {
            if (process->test || event->kind != DUMP__KIND__PATH || event->access & ACCESS_CHANGES ||
                !analysis->writes->all->len)
                continue;
            g_hash_table_add(effects->watched, event_resolve(analysis->world, event));
        }
    }
    EACH_POINTER (const FoundTest, test, analysis->tests)
        EACH (const Handover, handover, test->handovers)
            g_hash_table_add(handover->path ? effects->handed_over : effects->servers,
                             handover->path ? (gpointer)handover->path : handover->from);
}

static bool is_no_effect(const Effects *effects, const GPtrArray *writes)
{
    World *world = effects->analysis->world;
    const Write *first = writes->pdata[0];
    const char *path = first->path;
    bool is_temporary = !first->event->mode && !world_status(world, path)->st_mode &&
                        !g_hash_table_contains(effects->handed_over, project_relative(world->project, path)) &&
                        !g_hash_table_contains(effects->watched, path);
    return is_temporary || path_has_extension(path, ".gcda .profraw") || strstr(path, "/__pycache__") ||
           path_is_kernel_made(path) || (path_inside("/dev", path) && !path_inside("/dev/shm", path)) ||
           patterns_match(world->project->settings->ignored_paths, project_relative(world->project, path));
}

/* Under a runner that names its tests, one that it starts is known to be a test, and its logs are nobody's
 * need. */
static void add_effect(Effects *effects, const Write *write, const GPtrArray *writes)
{
    Analysis *analysis = effects->analysis;
    FoundTest *test = write->process->test;
    const char *stored = project_relative(analysis->world->project, write->path);
    bool is_handed_over = g_hash_table_contains(effects->handed_over, stored);
    bool cleans_up =
        write->event->access & DUMP__ACCESS__REMOVE && ((const Write *)writes->pdata[0])->process->test != test;
    if (test->is_judged && !is_handed_over && !cleans_up)
        return;
    const struct stat *status = world_status(analysis->world, write->path);
    bool is_as_left =
        ((const Write *)writes->pdata[writes->len - 1])->process->test == test &&
        (!S_ISREG(status->st_mode) || nanoseconds(status->st_ctim) <= analysis->recording->end + CLOCK_SLACK);
    bool is_needed = !test->is_judged && g_hash_table_contains(effects->watched, write->path);
    const char *reader = is_handed_over ? LEFT_FOR_TEST : "";
    const Fact *fact = is_as_left && !is_needed
                           ? analysis_observe(analysis, FACT_LEFT, stored, reader)
                           : facts_get(analysis->facts, FACT_LEFT, stored, is_needed ? LEFT_FOR_BUILD : reader,
                                       DIGEST_UNKNOWN);
    test_aim(test, write->process, write->event->time);
    g_ptr_array_add(test->sink, (gpointer)fact);
}

static bool leaves_a_process(const FoundTest *test)
{
    g_autoptr(GPtrArray) processes = test_processes(test);
    uint64_t end = 0;
    EACH_POINTER (const Process, top, test->tops)
        end = MAX(end, top->status == STATUS_UNKNOWN ? 0 : process_end(top->successor ? top->successor : top));
    EACH_POINTER (const Process, process, processes)
        if (process->is_alive || process_end(process) > end)
            return true;
    return false;
}

static bool is_captured(const Process *process)
{
    for (; process->parent && !process->parent->is_runner; process = process->parent) {
        const Event *own = process_launch(process);
        const Event *parents = process_launch(process->parent);
        if (!own || !parents ||
            (process_is_make(process->parent) ? lineage_is_captured(own->streams, parents->streams)
                                              : own->streams[1] != parents->streams[1]))
            return true;
    }
    return false;
}

static void add_starts(const Effects *effects, FoundTest *test)
{
    Analysis *analysis = effects->analysis;
    EACH_POINTER (const Process, top, test->tops) {
        bool is_needed =
            g_hash_table_contains(effects->servers, test) || leaves_a_process(test) || is_captured(top);
        g_autofree char *signal = g_strdup_printf("%d", is_needed ? SIGNAL_NONE : test->signal);
        g_ptr_array_add(test->facts, (gpointer)facts_get(analysis->facts, FACT_START, "", signal,
                                                         lineage_key_in_tree(analysis->world, top)));
    }
    facts_sort(test->facts);
}

void effects_add_facts(Analysis *analysis)
{
    g_autoptr(GHashTable) watched = table_new(NULL);
    g_autoptr(GHashTable) handed_over = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) servers = g_hash_table_new(NULL, NULL);
    Effects effects = {analysis, watched, handed_over, servers};
    find_readers(&effects);
    EACH_ENTRY (path, const GPtrArray, writes, analysis->writes->by_path) {
        if (is_no_effect(&effects, writes))
            continue;
        EACH_POINTER (const Write, write, writes)
            if (write->process->test)
                add_effect(&effects, write, writes);
    }
    EACH_POINTER (FoundTest, test, analysis->tests)
        if (test->suite && !test->was_skipped)
            add_starts(&effects, test);
}
