#include "lanes/account.h"

#include "core/history/record.h"

Account account_find(const History *history, const char *variant, const char *commit, uint64_t source)
{
    Account account = {table_new(g_free), g_hash_table_new(NULL, NULL), 0, 0};
    EACH_POINTER (const Batch, batch, history->batches)
        if (source && batch->origin.source == source && batch->origin.where != WHERE_MAIN)
            commit = batch->origin.commit;
    EACH_POINTER (const Batch, batch, history->batches) {
        if (g_strcmp0(batch->origin.commit, commit) != 0 || !g_str_equal(batch->origin.variant, variant))
            continue;
        account.batches++;
        if (batch->lane.count && batch->lane.count != account.lane_count)
            g_hash_table_remove_all(account.lanes);
        account.lane_count = batch->lane.count ? batch->lane.count : account.lane_count;
        g_hash_table_add(account.lanes, GUINT_TO_POINTER(batch->lane.number));
        EACH (const Result, result, batch->results) {
            Fate *fate = g_hash_table_lookup(account.fates, history_id(history, result));
            if (!fate)
                g_hash_table_insert(account.fates, g_strdup(history_id(history, result)),
                                    fate = g_new0(Fate, 1));
            fate->counts[result->kind]++;
            fate->lane = result->kind <= RESULT_FAILED && batch->lane.number ? batch->lane.number : fate->lane;
        }
    }
    return account;
}

void account_clear(Account *account)
{
    g_hash_table_unref(account->fates);
    g_hash_table_unref(account->lanes);
}

static bool is_settled(const Fate *fate)
{
    for (ResultKind kind = RESULT_PASSED; fate && kind <= RESULT_UNSCHEDULABLE; kind++)
        if (kind != RESULT_ELSEWHERE && fate->counts[kind])
            return true;
    return false;
}

const Fate *account_fate(const Account *account, const char *id)
{
    static const Fate none;
    const Fate *own = g_hash_table_lookup(account->fates, id);
    const Fate *found = own;
    for (const char *at = id; !is_settled(found) && (at = strstr(at, CASE_SEPARATOR)); at++) {
        g_autofree char *test = g_strndup(id, (gsize)(at - id));
        found = g_hash_table_lookup(account->fates, test);
    }
    g_autofree char *start = g_strconcat(id, CASE_SEPARATOR, NULL);
    found = is_settled(found) ? found : g_hash_table_lookup(account->fates, start);
    return is_settled(found) ? found : own ? own : &none;
}

const char *fate_words(const Fate *fate)
{
    static const struct {
        ResultKind kind;
        const char *words;
    } table[] = {{RESULT_FAILED, "ran, and failed"},
                 {RESULT_PASSED, "ran, and passed"},
                 {RESULT_WITHHELD, "did not run: it was withheld as flaky"},
                 {RESULT_UNSCHEDULABLE, "did not run: it takes longer than a lane's whole budget"},
                 {RESULT_DEFERRED, "did not run: the budget had no room for it"},
                 {RESULT_UNAFFECTED, "did not run: nothing that it depends on had changed"},
                 {RESULT_ELSEWHERE, "did not run: it was left to a lane that has no result for it"}};
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        if (fate->counts[table[i].kind])
            return table[i].words;
    return "did not run: no runner started it";
}

static void add_ids(GHashTable *set, const json_t *object, const char *key)
{
    g_auto(GStrv) ids = json_strings(json_object_get(object, key));
    for (char **id = ids; *id; id++)
        set_add(set, *id);
}

GPtrArray *account_verify(const Account *account, const json_t *plan, guint lanes, GHashTable *listed)
{
    GPtrArray *faults = g_ptr_array_new_with_free_func(g_free);
    for (guint lane = 1; lane <= lanes; lane++)
        if (lanes != account->lane_count || !g_hash_table_contains(account->lanes, GUINT_TO_POINTER(lane)))
            g_ptr_array_add(faults, g_strdup_printf("lane %u of %u has not reported", lane, lanes));
    g_autoptr(GHashTable) expected = table_new(NULL);
    EACH_ENTRY (id, void, unused, account->fates)
        set_add(expected, id);
    EACH_ENTRY (id, void, unused, listed)
        set_add(expected, id);
    for (size_t i = 0; i < json_array_size(json_object_get(plan, "lanes")); i++)
        add_ids(expected, json_array_get(json_object_get(plan, "lanes"), i), "tests");
    g_autoptr(GHashTable) left_out = table_new(NULL);
    add_ids(left_out, plan, "withheld");
    add_ids(left_out, plan, "deferred");
    g_autoptr(GPtrArray) ids = table_sorted_keys(expected);
    EACH_POINTER (const char, id, ids) {
        const Fate *fate = account_fate(account, id);
        if (!is_settled(fate) && !g_hash_table_contains(left_out, id))
            g_ptr_array_add(faults, g_strdup_printf("%s %s", id, fate_words(fate)));
        else if (g_hash_table_size(listed) && !strstr(id, CASE_SEPARATOR) && !g_hash_table_contains(listed, id))
            g_ptr_array_add(faults, g_strdup_printf("%s has a result, and no runner lists it", id));
    }
    return faults;
}
