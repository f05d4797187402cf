#include "analyzer/recording.h"

#include <stdio.h>
#include <unistd.h>

#include "core/base/digest.h"
#include "core/base/project.h"
#include "core/base/text_file.h"

/* One dump is renamed before the others are removed, so that what a kill leaves of them is known as such. */
#define REMOVAL_SUFFIX ".folded"

bool recordings_find(const char *folder, GPtrArray *recordings, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(GDir) entries = g_dir_open(folder, 0, &problem);
    if (!entries)
        return error_set(error, ERROR_USAGE, "cannot read the dumps: %s", problem->message);
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (const char *name = NULL; (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        bool marks_removal = g_str_has_suffix(name, REMOVAL_SUFFIX);
        if (marks_removal)
            *strrchr(path, '.') = '\0';
        Process *process = process_new(path);
        if (!process)
            continue;
        Recording *recording = g_hash_table_lookup(by_id, &process->run_id);
        if (!recording) {
            recording = g_new0(Recording, 1);
            recording->processes = g_ptr_array_new_with_free_func((GDestroyNotify)process_free);
            recording->tops = g_ptr_array_new();
            recording->dumps = g_ptr_array_new_with_free_func(g_free);
            g_hash_table_insert(by_id, &process->run_id, recording);
            g_ptr_array_add(recordings, recording);
        }
        g_ptr_array_add(recording->processes, process);
        g_ptr_array_insert(recording->dumps, marks_removal ? 0 : -1, g_steal_pointer(&path));
        recording->is_half_removed |= marks_removal;
    }
    return true;
}

void recording_free(Recording *recording)
{
    g_ptr_array_unref(recording->processes);
    g_ptr_array_unref(recording->tops);
    g_ptr_array_unref(recording->dumps);
    g_free(recording->key);
    g_free(recording);
}

/* Gives each exec its child, and makes one up where the child left no dump. */
static void link_execs(Recording *recording, Process *parent, GHashTable *by_id)
{
    g_autoptr(GHashTable) failed = g_hash_table_new(g_int64_hash, g_int64_equal);
    EACH_POINTER (Event, event, parent->events)
        if (event->kind == DUMP__KIND__EXEC_FAILED)
            g_hash_table_add(failed, &event->number);
    EACH_POINTER (const Event, event, parent->events) {
        if (event->kind != DUMP__KIND__EXEC || g_hash_table_contains(failed, &event->number))
            continue;
        Process *child = g_hash_table_lookup(by_id, &event->number);
        if (!child) {
            child = process_new_unrecorded(parent, event);
            g_ptr_array_add(recording->processes, child);
            g_hash_table_insert(by_id, &child->id, child);
        }
        child->exec = event;
    }
}

static bool still_maps_dump(const Process *process)
{
    g_autofree char *path = g_strdup_printf("/proc/%lu/maps", process->pid);
    g_autofree char *maps = process->dump ? text_file_load(path) : NULL;
    return maps && strstr(maps, path_base_name(process->dump));
}

/* Its children have theirs already. */
static void find_status(Process *process)
{
    EACH_POINTER (const Process, child, process->children) {
        if (child->pid == process->pid) {
            process->status = child->status;
            process->is_alive = child->is_alive;
            process->is_under_valgrind |= child->is_under_valgrind;
            process->successor = child->successor ? child->successor : child;
            return;
        }
    }
    EACH_POINTER (const Event, event, process->events)
        if (event->kind == DUMP__KIND__EXIT)
            process->status = (int)event->number;
    process->is_alive = process->status == STATUS_UNKNOWN && still_maps_dump(process);
}

static int compare_launch_times(gconstpointer left_process, gconstpointer right_process)
{
    const Event *left = process_launch(*(const Process *const *)left_process);
    const Event *right = process_launch(*(const Process *const *)right_process);
    return COMPARE(left ? left->time : 0, right ? right->time : 0);
}

static void link_tree(Recording *recording, GHashTable *by_id)
{
    g_ptr_array_sort(recording->processes, compare_launch_times);
    EACH_POINTER (Process, process, recording->processes) {
        Process *parent = g_hash_table_lookup(by_id, &process->parent_id);
        /* Names that form a circle can only be made up, but they must not hang us. */
        for (const Process *above = parent; above; above = above->parent)
            parent = above == process ? NULL : parent;
        process->parent = parent;
        g_ptr_array_add(parent ? parent->children : recording->tops, process);
        if (!parent && process->id == process->run_id)
            recording->root = process;
    }
    g_autoptr(GPtrArray) parents_first = g_ptr_array_new();
    EACH_POINTER (Process, top, recording->tops)
        process_collect(top, parents_first);
    for (guint i = parents_first->len; i--;)
        find_status(parents_first->pdata[i]);
}

/* With LD_PRELOAD exported, analyze and select are recorded too. What they read means nothing. */
static bool is_reckon_at_work(const Process *process, uint64_t own_identity)
{
    EACH_POINTER (const Event, event, process->events)
        if (event->kind == DUMP__KIND__MODULE)
            return event->identity == own_identity && !process->successor; /* `record` execs its command */
    return false;
}

static void drop_own_processes(Recording *recording)
{
    struct stat own = {0};
    stat("/proc/self/exe", &own);
    g_autoptr(GHashTable) dropped = g_hash_table_new(NULL, NULL);
    EACH_POINTER (Process, process, recording->processes) {
        if (!is_reckon_at_work(process, file_identity(&own)))
            continue;
        g_ptr_array_remove(process->parent ? process->parent->children : recording->tops, process);
        process_add_to_set(process, dropped);
    }
    if (g_hash_table_contains(dropped, recording->root))
        recording->root = NULL;
    for (guint i = recording->processes->len; g_hash_table_size(dropped) && i--;) {
        Process *process = recording->processes->pdata[i];
        if (g_hash_table_contains(dropped, process->successor))
            process->successor = NULL;
        if (g_hash_table_contains(dropped, process))
            g_ptr_array_remove_index(recording->processes, i);
    }
}

static void find_span(Recording *recording)
{
    Digest key = DIGEST_UNKNOWN;
    recording->start = UINT64_MAX;
    EACH_POINTER (const Process, process, recording->processes) {
        key = digest_add(key, digest_mix(DIGEST_UNKNOWN, (Digest){process->id, process->events->len}));
        struct stat status;
        if (process->events->len) {
            recording->start = MIN(recording->start, ((const Event *)process->events->pdata[0])->time);
            recording->end = MAX(recording->end, process_end(process));
        } else if (process->dump && !stat(process->dump, &status)) {
            recording->end = MAX(recording->end, nanoseconds(status.st_mtim));
        }
    }
    recording->start = MIN(recording->start, recording->end);
    recording->key = g_strdup_printf("%016lx", key.low);
}

void recording_read(Recording *recording)
{
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    EACH_POINTER (Process, process, recording->processes) {
        process_read(process);
        g_hash_table_insert(by_id, &process->id, process);
    }
    EACH_POINTER (Process, process, recording->processes)
        link_execs(recording, process, by_id);
    EACH_POINTER (Process, process, recording->processes)
        process_find_launch(process);
    link_tree(recording, by_id);
    drop_own_processes(recording);
    find_span(recording);
}

void recording_shed(Recording *recording)
{
    recording->root = NULL;
    g_ptr_array_set_size(recording->tops, 0);
    g_ptr_array_set_size(recording->processes, 0);
}

void recording_remove_dumps(const Recording *recording)
{
    g_autofree char *mark = g_strconcat(recording->dumps->pdata[0], REMOVAL_SUFFIX, NULL);
    rename(recording->dumps->pdata[0], mark);
    EACH_POINTER (const char, path, recording->dumps)
        unlink(path);
    unlink(mark);
}
