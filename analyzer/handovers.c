/* A test depends on all that went into a file that another test wrote, and into a server that it used. */
#include "analyzer/analysis.h"
#include "analyzer/resolve.h"

static char *address_of(const Analysis *analysis, const Event *event)
{
    return *event->name == '/' ? resolve_path(&(Resolver){.world = analysis->world}, event->name, true)
                               : g_strdup(event->name);
}

/* A server that is part of no test gets facts as if it were one. */
static FoundTest *scope_of(Analysis *analysis, Process *server)
{
    if (server->test)
        return server->test;
    g_autofree char *name = g_strdup_printf("%lx", server->id);
    FoundTest *scope = analysis_add_test(analysis, NULL, name, NULL);
    return scope->tops->len ? scope : analysis_add_test(analysis, NULL, name, server);
}

static bool has_handover_from(const FoundTest *test, const FoundTest *from)
{
    EACH (const Handover, handover, test->handovers)
        if (handover->from == from)
            return true;
    return false;
}

/* A server that its line left running, or killed, has not failed: the line judges it. */
static void forgive_unfinished(FoundTest *server)
{
    bool is_forgiven = server->tops->len && !server->is_judged;
    EACH_POINTER (const Process, top, server->tops)
        is_forgiven &= top->status == STATUS_UNKNOWN && top->parent && !process_is_make(top->parent) &&
                       !top->parent->status;
    if (is_forgiven)
        server->verdict = VERDICT_PASSED;
}

static void add_servers(Analysis *analysis, FoundTest *test, GHashTable *servers, const Event *connection)
{
    g_autofree char *address = address_of(analysis, connection);
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    EACH_POINTER (Process, server, lists_at(servers, address)) {
        if (server->test == test)
            return;
        g_ptr_array_add(others, server);
    }
    if (!others->len)
        test_set_incomplete(analysis, test, DUMP__CAUSE__OUTSIDE_PEER, address);
    EACH_POINTER (Process, server, others) {
        Handover handover = {.from = scope_of(analysis, server)};
        if (handover.from == test || has_handover_from(test, handover.from))
            continue;
        g_array_append_val(test->handovers, handover);
        forgive_unfinished(handover.from);
    }
}

void servers_find(Analysis *analysis)
{
    g_autoptr(GHashTable) servers = lists_new();
    EACH_POINTER (Process, process, analysis->recording->processes) {
        EACH_POINTER (const Event, event, process->events) {
            g_autofree char *address = event->kind == DUMP__KIND__SERVE ? address_of(analysis, event) : NULL;
            if (address)
                g_ptr_array_add(lists_at(servers, address), process);
        }
    }
    EACH_POINTER (FoundTest, test, analysis->tests) {
        g_autoptr(GPtrArray) processes = test_processes(test);
        EACH_POINTER (const Process, process, processes)
            EACH_POINTER (const Event, event, process->events)
                if (event->kind == DUMP__KIND__CONNECT)
                    add_servers(analysis, test, servers, event);
    }
}

/* Appends the facts of every test that `test` got something from, however indirectly. */
static void collect_inherited(Analysis *analysis, FoundTest *test, GPtrArray *facts)
{
    g_autoptr(GPtrArray) givers = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_ptr_array_add(givers, test);
    g_hash_table_add(seen, test);
    EACH_POINTER (const FoundTest, giver, givers) {
        test_set_incomplete(analysis, test, giver->cause, giver->detail);
        g_autoptr(GPtrArray) lists = giver == test ? g_ptr_array_new() : test_fact_lists(giver);
        EACH_POINTER (const GPtrArray, list, lists)
            EACH_POINTER (Fact, fact, list)
                if (fact->kind < FACT_SOURCE)
                    g_ptr_array_add(
                        facts, fact->kind == FACT_CASE_LIST || fact->kind == FACT_LISTED
                                   ? (gpointer)analysis_observe(analysis, FACT_LOADED_BYTES, fact->subject, "")
                                   : fact);
        EACH (const Handover, handover, giver->handovers)
            if (g_hash_table_add(seen, handover->from))
                g_ptr_array_add(givers, handover->from);
    }
    facts_sort(facts);
}

void handovers_inherit(Analysis *analysis)
{
    EACH_POINTER (FoundTest, test, analysis->tests) {
        if (!test->handovers->len || !test->suite)
            continue;
        collect_inherited(analysis, test, test->facts);
        EACH (const Handover, handover, test->handovers) {
            if (!handover->from->suite)
                continue;
            g_autofree char *names = g_strconcat(handover->from->name, "\n", test->name, NULL);
            const Fact *fact = facts_get(analysis->facts, FACT_HANDOVER, handover->path ? handover->path : "",
                                         names, handover->file ? handover->file->version : DIGEST_UNKNOWN);
            g_ptr_array_add(test->suite->facts, (gpointer)fact);
        }
    }
}
