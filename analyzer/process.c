#include "analyzer/process.h"

#include "core/base/project.h"
#include "core/runner/make.h"
#include "core/runner/shell.h"
#include "schemas/plan_format.h"

static void event_free(gpointer event)
{
    dump__event__free_unpacked(event, NULL);
}

static Process *process_with_ids(uint64_t run_id, uint64_t parent_id, uint64_t id, uint64_t pid)
{
    Process *process = g_new(Process, 1);
    *process = (Process){id,
                         run_id,
                         parent_id,
                         pid,
                         .events = g_ptr_array_new_with_free_func(event_free),
                         .hits = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                         .children = g_ptr_array_new(),
                         .status = STATUS_UNKNOWN};
    return process;
}

Process *process_new(const char *dump)
{
    uint64_t ids[4];
    const char *at = path_base_name(dump);
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++) {
        char *end = NULL;
        ids[i] = g_ascii_strtoull(at, &end, 16);
        if (!g_ascii_isxdigit(*at) || (i < 3 ? *end != '-' : !g_str_equal(end, DUMP_SUFFIX)))
            return NULL;
        at = end + 1;
    }
    Process *process = process_with_ids(ids[0], ids[1], ids[2], ids[3]);
    process->dump = g_strdup(dump);
    return process;
}

Process *process_new_unrecorded(const Process *parent, const Event *exec)
{
    return process_with_ids(parent->run_id, parent->id, exec->number, exec->pid);
}

void process_free(Process *process)
{
    g_ptr_array_unref(process->events);
    g_ptr_array_unref(process->children);
    g_hash_table_unref(process->hits);
    g_strfreev(process->arguments);
    g_free(process->program);
    g_free(process->dump);
    g_free(process);
}

static bool is_well_formed(const Event *event)
{
    bool is_launch = event->kind == DUMP__KIND__START || event->kind == DUMP__KIND__EXEC;
    bool needs_path = is_launch || event->kind == DUMP__KIND__MODULE || event->kind == DUMP__KIND__PATH;
    bool needs_name = event->kind >= DUMP__KIND__VARIABLE && event->kind <= DUMP__KIND__CONNECT;
    return (!needs_path || event->path) && (!needs_name || event->name) &&
           event->n_variables == event->n_values && (!is_launch || (event->directory && event->n_streams == 3));
}

static bool read_events(Process *process, const Dump__Dump *dump)
{
    for (size_t i = 0; i < dump->n_records; i++) {
        ProtobufCBinaryData bytes = dump->records[i]->event;
        Event *event = bytes.data ? dump__event__unpack(NULL, bytes.len, bytes.data) : NULL;
        if (!event)
            return false;
        g_ptr_array_add(process->events, event);
        if ((uint32_t)XXH64(bytes.data, bytes.len, 0) != dump->records[i]->checksum || !is_well_formed(event))
            return false;
    }
    return dump->n_records && dump->n_records >= dump->record_count;
}

/* False if a counter has a value that no probe gives. */
static bool read_counters(Process *process, const Dump__Counters *counters)
{
    unsigned low_bits = 0;
    GArray *hits = g_array_new(false, false, sizeof(uint32_t));
    const uint8_t *counts = counters->counts.data;
    for (uint32_t i = 0; i < counters->counts.len / 2; i++) {
        low_bits |= counts[2 * (size_t)i];
        if (counts[2 * (size_t)i] || counts[2 * (size_t)i + 1])
            g_array_append_val(hits, i);
    }
    g_hash_table_insert(process->hits, GUINT_TO_POINTER(counters->id), hits);
    return !(low_bits % PROBE_STEP & ~(unsigned)PROBE_RETIRED);
}

/* Damage where nothing is kept still shows that the file cannot be trusted. */
static bool is_whole(const Dump__Dump *dump, size_t size)
{
    for (size_t i = 0; i < dump->n_unused; i++) {
        ProtobufCBinaryData room = dump->unused[i];
        if (room.len && (room.data[0] || memcmp(room.data, room.data + 1, room.len - 1) != 0))
            return false;
    }
    return dump->version == DUMP_VERSION && !dump->base.n_unknown_fields && size % DUMP_PAGE == 0 &&
           size / DUMP_PAGE >= dump->pages;
}

static bool has_all_hits(const Process *process)
{
    EACH_POINTER (const Event, event, process->events) {
        const GArray *hits = g_hash_table_lookup(process->hits, GSIZE_TO_POINTER(event->number));
        bool is_seal = event->kind == DUMP__KIND__SEAL;
        if ((is_seal || (event->kind == DUMP__KIND__MODULE && event->number)) &&
            (!hits || (is_seal && hits->len < event->detail)))
            return false;
    }
    return true;
}

int event_compare_times(gconstpointer left, gconstpointer right)
{
    return COMPARE((*(const Event *const *)left)->time, (*(const Event *const *)right)->time);
}

void process_read(Process *process)
{
    /* A copy, since a process that is still alive goes on writing. */
    g_autofree char *bytes = NULL;
    gsize size = 0;
    bool was_read = g_file_test(process->dump, G_FILE_TEST_IS_REGULAR) &&
                    g_file_get_contents(process->dump, &bytes, &size, NULL);
    Dump__Dump *dump = was_read ? dump__dump__unpack(NULL, size, (const uint8_t *)bytes) : NULL;
    process->is_damaged = !dump || !is_whole(dump, size) || !read_events(process, dump);
    for (size_t i = 0; !process->is_damaged && i < dump->n_counters; i++)
        process->is_damaged = !read_counters(process, dump->counters[i]);
    process->is_damaged = process->is_damaged || !has_all_hits(process);
    if (dump)
        dump__dump__free_unpacked(dump, NULL);
    if (process->is_damaged)
        g_ptr_array_set_size(process->events, 0);
    g_ptr_array_sort(process->events, event_compare_times);
    EACH_POINTER (const Event, event, process->events) {
        bool is_cut = event->kind == DUMP__KIND__CUT;
        process->first_cut = is_cut && !process->first_cut ? event : process->first_cut;
        process->has_failed_case |=
            (is_cut || event->kind == DUMP__KIND__EXIT) && event->detail & DUMP__SIGN__FAILED;
        process->was_told_to_skip |= event->kind == DUMP__KIND__SKIP;
    }
}

GStrv event_arguments(const Event *launch)
{
    GStrv arguments = g_new0(char *, launch->n_arguments + 1);
    for (size_t i = 0; i < launch->n_arguments; i++)
        arguments[i] = g_strdup(launch->arguments[i]);
    return arguments;
}

void process_find_launch(Process *process)
{
    EACH_POINTER (const Event, event, process->events)
        if (event->kind == DUMP__KIND__START && !process->start)
            process->start = event;
    const Event *launch = process_launch(process);
    if (!launch) {
        process->arguments = g_new0(char *, 1);
        return;
    }
    process->is_under_valgrind = process->start && process->start->detail;
    const char *path = process->exec && !process->is_under_valgrind ? process->exec->path : launch->path;
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *real_folder = path_resolve(folder, "/");
    process->program = g_build_filename(real_folder, path_base_name(path), NULL);

    /* The kernel gives a script's interpreter arguments of its own. The parent has them as they were typed. */
    process->arguments = event_arguments(process->exec && !process->is_under_valgrind ? process->exec : launch);
}

const Event *process_launch(const Process *process)
{
    return process->start ? process->start : process->exec;
}

uint64_t process_end(const Process *process)
{
    const GPtrArray *events = process->events;
    return events->len ? ((const Event *)events->pdata[events->len - 1])->time : 0;
}

const char *process_name(const Process *process)
{
    return process->program ? path_base_name(process->program) : "";
}

const char *process_executable_name(const Process *process)
{
    EACH_POINTER (const Event, event, process->events)
        if (event->kind == DUMP__KIND__MODULE)
            return path_base_name(event->path);
    return process_name(process);
}

void process_collect(Process *process, GPtrArray *list)
{
    guint next = list->len;
    g_ptr_array_add(list, process);
    for (; next < list->len; next++)
        g_ptr_array_extend(list, ((Process *)list->pdata[next])->children, NULL, NULL);
}

void process_add_to_set(Process *process, GHashTable *set)
{
    g_autoptr(GPtrArray) below = g_ptr_array_new();
    process_collect(process, below);
    EACH_POINTER (Process, other, below)
        g_hash_table_add(set, other);
}

const Runner *process_runner(const Process *process)
{
    return runner_of_program(process_name(process), (const char *const *)process->arguments);
}

bool process_is_under_runner(const Process *process)
{
    while ((process = process->parent) && !process->is_runner)
        continue;
    return process;
}

bool process_is_make(const Process *process)
{
    return process && make_is_program(process_name(process));
}

bool process_is_interpreter(const Process *process)
{
    return shell_is_interpreter(process_executable_name(process));
}

GHashTable *process_environment(const Process *process)
{
    GHashTable *environment = table_new(NULL);
    const Event *start = process ? process->start : NULL;
    for (size_t i = start ? start->n_variables : 0; i--;) /* of two with one name, getenv() finds the first */
        g_hash_table_insert(environment, g_strdup(start->variables[i]), GSIZE_TO_POINTER(start->values[i]));
    return environment;
}

Dump__Cause process_blind_spot(const Process *process, const char **detail)
{
    *detail = process->program ? process->program : "";
    if (process->is_damaged)
        return DUMP__CAUSE__DAMAGED_DUMP;
    /* valgrind's tools are static, and load the program that they watch into their own process. */
    if (process->exec && process->exec->detail && !(process->start && process->start->detail))
        return (Dump__Cause)process->exec->detail;
    if (!process->start)
        return DUMP__CAUSE__UNRECORDED_CHILD;
    EACH_POINTER (const Event, event, process->events) {
        if (event->kind == DUMP__KIND__BLIND) {
            *detail = event->name ? event->name : *detail;
            return (Dump__Cause)event->number;
        }
    }
    return DUMP__CAUSE__NONE;
}
