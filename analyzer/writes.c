#include "analyzer/writes.h"

#include "analyzer/resolve.h"

char *event_resolve(World *world, const Event *event)
{
    return resolve_path(&(Resolver){.world = world}, event->path, !(event->access & DUMP__ACCESS__NOFOLLOW));
}

bool event_reads_file(const Event *event)
{
    return event->kind == DUMP__KIND__PATH && S_ISREG(event->mode) && event->access & DUMP__ACCESS__READ &&
           !(event->access & (DUMP__ACCESS__REPLACE | DUMP__ACCESS__LOADER));
}

static void write_free(gpointer pointer)
{
    g_free(((Write *)pointer)->path);
    g_free(pointer);
}

static int compare_writes(gconstpointer left, gconstpointer right)
{
    return event_compare_times(&(*(const Write *const *)left)->event, &(*(const Write *const *)right)->event);
}

static bool changes_something(const Event *event)
{
    if (event->kind != DUMP__KIND__PATH || !(event->access & ACCESS_CHANGES))
        return false;
    if (!event->mode)
        return event->access & DUMP__ACCESS__CREATE;
    return !S_ISCHR(event->mode) && event->access & (ACCESS_CHANGES & ~DUMP__ACCESS__CREATE);
}

Writes *writes_find(World *world, const Recording *recording)
{
    Writes *writes = g_new(Writes, 1);
    *writes = (Writes){lists_new(), lists_new(), g_ptr_array_new_with_free_func(write_free)};
    EACH_POINTER (const Process, process, recording->processes) {
        EACH_POINTER (const Event, event, process->events) {
            if (!changes_something(event))
                continue;
            Write *write = g_new(Write, 1);
            *write = (Write){event, process, event_resolve(world, event)};
            g_ptr_array_add(writes->all, write);
        }
    }
    g_ptr_array_sort(writes->all, compare_writes);
    EACH_POINTER (Write, write, writes->all) {
        g_autofree char *folder = g_path_get_dirname(write->path);
        g_ptr_array_add(lists_at(writes->by_path, write->path), write);
        g_ptr_array_add(lists_at(writes->by_folder, folder), write);
    }
    return writes;
}

void writes_free(Writes *writes)
{
    g_hash_table_unref(writes->by_path);
    g_hash_table_unref(writes->by_folder);
    g_ptr_array_unref(writes->all);
    g_free(writes);
}

const Write *writes_last_before(const Writes *writes, const char *path, uint64_t time)
{
    const GPtrArray *list = g_hash_table_lookup(writes->by_path, path);
    guint low = 0;
    for (guint high = list ? list->len : 0; low < high;) {
        guint middle = low + (high - low) / 2;
        if (((const Write *)list->pdata[middle])->event->time < time)
            low = middle + 1;
        else
            high = middle;
    }
    const Write *last = low ? list->pdata[low - 1] : NULL;
    return last && !(last->event->access & DUMP__ACCESS__REMOVE) ? last : NULL;
}
