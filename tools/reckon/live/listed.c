#include "tools/reckon/live/listed.h"

#include "core/store/store.h"

Listed *listed_new(GPtrArray *tests)
{
    Listed *listed = g_new(Listed, 1);
    *listed = (Listed){tests, g_hash_table_new(g_str_hash, g_str_equal), lists_new(), false};
    EACH_POINTER (ListedTest, test, tests) {
        g_autofree char *key = runner_launch_key(test->directory, (const char *const *)test->command);
        g_ptr_array_add(lists_at(listed->by_launch, key), test);
        g_hash_table_insert(listed->by_name, test->name, test);
    }
    return listed;
}

void listed_free(Listed *listed)
{
    g_hash_table_unref(listed->by_name);
    g_hash_table_unref(listed->by_launch);
    g_ptr_array_unref(listed->tests);
    g_free(listed);
}

bool listed_knows_twins(const Listed *listed, const ListedTest *test, GHashTable *by_name)
{
    g_autofree char *key = runner_launch_key(test->directory, (const char *const *)test->command);
    EACH_POINTER (const ListedTest, twin, lists_at(listed->by_launch, key))
        if (!g_hash_table_contains(by_name, twin->name))
            return false;
    return true;
}

GHashTable *listed_group_traces(const GPtrArray *traces, const Listed *listed)
{
    GHashTable *by_name = lists_new();
    EACH_POINTER (Trace, trace, traces)
        if (listed ? *trace->run->runner && g_hash_table_contains(listed->by_name, trace->name)
                   : !*trace->run->runner)
            g_ptr_array_add(lists_at(by_name, trace->name), trace);
    return by_name;
}
