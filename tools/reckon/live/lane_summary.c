#include "core/base/markup.h"
#include "core/history/record.h"
#include "tools/reckon/common/verb.h"
#include "tools/reckon/live/lane.h"

#include <errno.h>
#include <stdio.h>

/* GitHub takes 1 MB for a step's summary. */
enum { MOST_NAMED = 1000 };

static void add_list(GString *text, const char *heading, GHashTable *ids)
{
    g_autoptr(GPtrArray) sorted = table_sorted_keys(ids);
    if (sorted->len)
        g_string_append_printf(text, "\n<details><summary>%s (%u)</summary>\n\n", heading, sorted->len);
    for (guint i = 0; i < MIN(sorted->len, MOST_NAMED); i++) {
        g_autofree char *id = markdown_code(sorted->pdata[i]);
        g_string_append_printf(text, "- %s\n", id);
    }
    if (sorted->len)
        g_string_append_printf(text, "%s\n</details>\n",
                               sorted->len > MOST_NAMED ? "- and more, which the plan names\n" : "");
}

void lane_write_summary(const Share *share, const History *seen, const char *path)
{
    static const char *const headings[] = {"Passed",
                                           "Failed",
                                           "Unaffected",
                                           "In other lanes",
                                           "Deferred to main",
                                           "Withheld as flaky",
                                           "Too long for any lane"};
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    while (ids->len < G_N_ELEMENTS(headings))
        g_ptr_array_add(ids, table_new(NULL));
    double spent = 0;
    EACH_POINTER (const Batch, batch, seen->batches) {
        spent += batch->lane.spent;
        EACH (const Result, result, batch->results)
            if (!id_is_start(history_id(seen, result)))
                set_add(ids->pdata[result->kind], history_id(seen, result));
    }
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_append_printf(text, "### reckon: lane %u of %u\n\nIt took %.1f s", share->number, share->count,
                           spent);
    if (share->budget > 0)
        g_string_append_printf(text, ", of %.1f s planned and a budget of %.1f s", share->planned,
                               share->budget);
    g_string_append(text, ".\n\n| Tests and cases | Count |\n| --- | --: |\n");
    EACH_POINTER (GHashTable, set, ids)
        if (g_hash_table_size(set) || set_index <= RESULT_FAILED)
            g_string_append_printf(text, "| %s | %u |\n", headings[set_index], g_hash_table_size(set));
    EACH_POINTER (GHashTable, set, ids)
        if (set_index == RESULT_FAILED || set_index >= RESULT_DEFERRED)
            add_list(text, headings[set_index], set);
    add_list(text, "Flaky, and repeated", share->repeated);
    add_list(text, "Flaky, and cannot fail the lane", share->non_gating);
    FILE *file = fopen(path, "ae");
    bool is_written = file && fprintf(file, "%s\n", text->str) > 0;
    if ((file && fclose(file)) || !is_written)
        verb_say("warning: cannot write %s: %s", path, g_strerror(errno));
}
