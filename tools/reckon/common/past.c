#include "tools/reckon/common/past.h"

#include "core/history/origin.h"
#include "core/history/record.h"
#include "lanes/account.h"
#include "tools/reckon/common/verb.h"

#include <stdio.h>

static void add_lanes(json_t *past, const History *history, const char *id)
{
    const Origin *last = NULL;
    EACH_POINTER (const Batch, batch, history->batches)
        last =
            batch->lane.count && g_str_equal(batch->origin.variant, origin_variant()) ? &batch->origin : last;
    if (!last)
        return;
    g_auto(Account) account = account_find(history, last->variant, last->commit, 0);
    const Fate *fate = account_fate(&account, id);
    if (g_hash_table_contains(account.fates, id) || json_object_size(past))
        json_object_set_new(past, "lanes",
                            json_pack("{so ss so}", "commit", json_text(last->commit), "fate", fate_words(fate),
                                      "lane", fate->lane ? json_integer(fate->lane) : json_null()));
}

json_t *past_find(const Project *project, const Store *store, const char *id)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GHashTable) only = table_new(NULL);
    set_add(only, id);
    g_autoptr(GHashTable) records =
        store ? records_of_project(project, store->history, origin_variant(), only, &error) : NULL;
    const Record *record = records ? g_hash_table_lookup(records, id) : NULL;
    if (error)
        verb_say("warning: %s", error->message);
    json_t *past =
        record ? json_pack("{sf sf si sf sf si si so}", "score", record->score, "catches", record->catches,
                           "sources", record->sources, "churn", record->churn, "flake_rate", record->flake_rate,
                           "disagreements", record->disagreements, "runs", record->runs, "cost_seconds",
                           record->cost >= 0 ? json_real(record->cost) : json_null())
               : json_object();
    if (store)
        add_lanes(past, store->history, id);
    return past;
}

void past_print(const json_t *past)
{
    const json_t *lanes = json_object_get(past, "lanes");
    if (json_object_get(past, "score"))
        printf("Its history:\n  score %.2f, from %g weighted catches of %g sources, and churn %.2f\n"
               "  flake rate %.1f%%: %g disagreements in %g runs\n",
               json_number_at(past, "score"), json_number_at(past, "catches"), json_number_at(past, "sources"),
               json_number_at(past, "churn"), 100 * json_number_at(past, "flake_rate"),
               json_number_at(past, "disagreements"), json_number_at(past, "runs"));
    if (json_is_real(json_object_get(past, "cost_seconds")))
        printf("  cost %.3f s\n", json_number_at(past, "cost_seconds"));
    if (lanes)
        printf("In the lanes of %.9s it %s", json_text_at(lanes, "commit"), json_text_at(lanes, "fate"));
    if (lanes)
        printf(json_number_at(lanes, "lane") > 0 ? ", in lane %g.\n" : ".\n", json_number_at(lanes, "lane"));
}
