/* Guesses which tests have been renamed. */
#include "core/base/moment.h"
#include "core/history/record.h"

/* The share of the longer one that both have at their start or their end. */
static double likeness(const char *left, const char *right)
{
    size_t sizes[] = {strlen(left), strlen(right)};
    size_t shorter = MIN(sizes[0], sizes[1]);
    size_t start = 0;
    size_t end = 0;
    while (start < shorter && left[start] == right[start])
        start++;
    while (start + end < shorter && left[sizes[0] - 1 - end] == right[sizes[1] - 1 - end])
        end++;
    return (double)(start + end) / (double)MAX(sizes[0], sizes[1]);
}

static uint64_t first_time(const Record *record)
{
    return g_array_index(record->samples, Sample, 0).origin->time;
}

GPtrArray *renames_suggest(GHashTable *records, uint64_t since)
{
    g_autoptr(GPtrArray) ids = table_sorted_keys(records);
    g_autoptr(GPtrArray) fresh = g_ptr_array_new();
    EACH_POINTER (char, id, ids)
        if (!id_is_start(id) && first_time(g_hash_table_lookup(records, id)) >= since)
            g_ptr_array_add(fresh, id);
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    EACH_POINTER (const char, id, ids) {
        const Record *old = g_hash_table_lookup(records, id);
        const char *best = NULL;
        double most = 0.5;
        for (guint i = 0; (old->catches > 0 || old->disagreements) && i < fresh->len; i++) {
            uint64_t start = first_time(g_hash_table_lookup(records, fresh->pdata[i]));
            if (start > record_last(old)->origin->time && likeness(id, fresh->pdata[i]) >= most)
                most = likeness(id, best = fresh->pdata[i]);
        }
        g_autofree char *date = best ? moment_date(first_time(g_hash_table_lookup(records, best))) : NULL;
        if (best)
            g_ptr_array_add(lines, g_strdup_printf("%s %s -> %s", date, id, best));
    }
    return lines;
}
