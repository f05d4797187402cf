/* Turns a test's accesses to paths into facts, leaving out what it made itself. */
#include "analyzer/paths.h"

#include "analyzer/left_files.h"

#include "analyzer/resolve.h"
#include "core/verify/modules.h"

static char *follow(Paths *paths, const char *path, bool follow_last, uint64_t time)
{
    char *resolved = resolve_path(&(Resolver){paths->world, paths->own, paths->passed}, path, follow_last);
    EACH_POINTER (const char, step, paths->passed) {
        const struct stat *status = world_status(paths->world, step);
        if (path_inside("/proc", step) || path_inside("/dev", step) || is_ignored(paths, step))
            continue;
        if (S_ISLNK(status->st_mode) && nanoseconds(status->st_ctim) > time)
            set_incomplete(paths, DUMP__CAUSE__CHANGED_INPUT, step);
        analysis_add(paths->analysis, paths->test, S_ISLNK(status->st_mode) ? FACT_LINK : FACT_KIND, step, "");
    }
    g_ptr_array_set_size(paths->passed, 0);
    return resolved;
}

static void note_content(Paths *paths, const char *path, Access access)
{
    const Event *event = access.event;
    const struct stat *status = world_status(paths->world, path);
    bool is_unchanged =
        path_is_kernel_made(path) || (status->st_mode && file_identity(status) == event->identity);
    if (is_unchanged)
        analysis_add(paths->analysis, paths->test, FACT_CONTENT, path, "");
    if (is_interpreter(access.process) && project_contains(paths->world->project, path) && is_unchanged)
        analysis_add(paths->analysis, paths->test, FACT_MENTIONED, path, "");

    /* What another test wrote stands for that test, also if it is gone by now. */
    const Write *write = writes_last_before(paths->analysis->writes, path, event->time);
    FoundTest *writer = write && !write->event->name && event->changed + CLOCK_SLACK >= write->event->time
                            ? write->process->test
                            : NULL;
    if (writer && writer != paths->test) {
        Handover handover = {writer,
                             is_unchanged ? analysis_observe(paths->analysis, FACT_CONTENT, path, "") : NULL,
                             g_strdup(project_relative(paths->world->project, path))};
        g_array_append_val(paths->test->handovers, handover);
    }
    bool is_all_the_writers = writer && writer != paths->test &&
                              (!write->event->mode || write->event->access & DUMP__ACCESS__REPLACE);
    bool was_replaced_in_run =
        !status->st_mode || writes_last_before(paths->analysis->writes, path, UINT64_MAX) != write;
    if (!is_unchanged && !(is_all_the_writers && was_replaced_in_run))
        set_incomplete(paths, DUMP__CAUSE__CHANGED_INPUT, path);
}

/* Python checks its cached bytecode by the source's time and size, so the source is what counts. */
static void note_python_source(Paths *paths, const char *cache, Access access)
{
    const char *name = path_base_name(cache);
    g_autofree char *source = g_strdup_printf("%.*s/%.*s.py", (int)(strstr(cache, "/__pycache__") - cache),
                                              cache, (int)strcspn(name, "."), name);
    const struct stat *status = world_status(paths->world, source);
    Event as_read = *access.event;
    as_read.identity = nanoseconds(status->st_ctim) <= access.event->time ? file_identity(status) : 0;
    if (S_ISREG(status->st_mode) && !resolve_find_above(paths->own, source))
        note_content(paths, source, (Access){&as_read, access.process});
}

static void note_inherited_input(Paths *paths, uint64_t stream, Access access)
{
    if (stream != paths->launch->streams[0] || (stream & STREAM_KIND) == STREAM_QUIET)
        return;
    if (access.event->kind == DUMP__KIND__STDIN && access.event->path)
        note_content(paths, access.event->path, access);
    else
        set_incomplete(paths, DUMP__CAUSE__STANDARD_INPUT, "");
}

static bool has_sanitizer(const Paths *paths, const Process *process)
{
    EACH_POINTER (const Event, event, process->events) {
        g_autofree char *path = event->kind == DUMP__KIND__MODULE ? event_resolve(paths->world, event) : NULL;
        if (path && g_hash_table_contains(
                        modules_get(paths->world, project_relative(paths->world->project, path))->exports,
                        "__sanitizer_set_report_path"))
            return true;
    }
    return false;
}

static void note_process_file(Paths *paths, const char *name, Access access)
{
    bool reads = access.event->access & DUMP__ACCESS__READ;
    bool leads_on = g_str_has_prefix(name, "cwd/") || g_str_has_prefix(name, "root/") ||
                    (g_str_has_prefix(name, "fd/") && strchr(name + 3, '/'));
    if (leads_on) {
        set_incomplete(paths, DUMP__CAUSE__UNKNOWN_PATH, access.event->path);
    } else if (reads && g_str_equal(name, "fd/0")) {
        note_inherited_input(paths, process_launch(access.process)->streams[0], access);
    } else if (reads && g_str_equal(name, "environ") && !has_sanitizer(paths, access.process)) {
        variables_add_all(paths->analysis, paths->test);
    } else if (reads && g_str_equal(name, "exe") && access.process->program &&
               !is_interpreter(access.process)) {
        g_autofree char *program = follow(paths, access.process->program, true, access.event->time);
        if (!resolve_find_above(paths->own, program))
            note_content(paths, program, access);
    }
}

static void take_as_own(Paths *paths, const char *path, const Event *event)
{
    g_hash_table_insert(paths->own, g_strdup(path), g_strdup(event->name ? event->name : ""));
    if (event->access & DUMP__ACCESS__REMOVE) {
        set_add(paths->removed, path);
    } else {
        set_add(paths->test->made, path);
    }
}

static void note_own(Paths *paths, const char *path, const Event *event)
{
    /* Something older than the test, in a place of its own, got there by a way that we did not follow. */
    if (event_reads_file(event) && event->changed + CLOCK_SLACK < paths->launch->time)
        set_incomplete(paths, DUMP__CAUSE__UNKNOWN_PATH, path);
    if (event->access & DUMP__ACCESS__REMOVE ||
        (event->access & DUMP__ACCESS__CREATE && (!event->mode || event->access & DUMP__ACCESS__REPLACE)))
        take_as_own(paths, path, event);
}

static void note_made(Paths *paths, const char *path, const Event *event)
{
    g_autofree char *folder = g_path_get_dirname(path);
    analysis_add(paths->analysis, paths->test, FACT_KIND, folder, "");
    /* It cleaned up, and relies on the name being free. */
    if (!event->mode && !world_status(paths->world, path)->st_mode &&
        project_contains(paths->world->project, path))
        add_as_seen(paths, FACT_KIND, path, event);
    take_as_own(paths, path, event);
}

static bool is_harmless_device(const char *path)
{
    return word_in(path, "/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/ptmx") ||
           path_inside("/dev/pts", path);
}

/* To start each case in a process of its own, Criterion reads the headers of its modules. */
static bool is_spawning_cases(const Split *split, Access access)
{
    const Event *cut = access.process->first_cut;
    return split && !split->process->first_cut &&
           (access.process == split->process || (cut && access.event->time < cut->time));
}

static bool reads_content(const Paths *paths, const char *path, Access access)
{
    const Event *event = access.event;
    if (!S_ISREG(event->mode))
        return false;
    /* A build tool that the test runs goes by times, which stand for content. */
    if (event->access & DUMP__ACCESS__SIZE && process_is_make(access.process))
        return project_contains(paths->world->project, path);
    bool is_loading = event->access & DUMP__ACCESS__LOADER || is_spawning_cases(paths->test->split, access);
    return event->access & DUMP__ACCESS__READ && !(is_loading && g_hash_table_contains(paths->modules, path));
}

static void note_foreign(Paths *paths, char *path, Access access)
{
    const Event *event = access.event;
    bool is_opened = event->access & (DUMP__ACCESS__READ | DUMP__ACCESS__WRITE) &&
                     !(event->access & DUMP__ACCESS__NOFOLLOW && event->access & DUMP__ACCESS__REMOVE);
    bool is_moved = event->access & DUMP__ACCESS__READ && event->access & DUMP__ACCESS__NOFOLLOW;
    if (is_opened && (S_ISCHR(event->mode) || S_ISBLK(event->mode) || S_ISFIFO(event->mode)))
        set_incomplete(paths, DUMP__CAUSE__DEVICE, path);
    else if (is_moved && event->access & DUMP__ACCESS__REMOVE && (S_ISDIR(event->mode) || S_ISLNK(event->mode)))
        set_incomplete(paths, DUMP__CAUSE__UNKNOWN_PATH, path);

    if (reads_content(paths, path, access)) {
        note_content(paths, path, access);
    } else {
        Lookup lookup = {access, g_strdup(path)};
        g_array_append_val(paths->lookups, lookup);
    }
    if (event->access & DUMP__ACCESS__REMOVE)
        take_as_own(paths, path, event);
}

/* False for what another process of the test has already seen in the same way. */
static bool is_news(Paths *paths, Access access)
{
    const Event *event = access.event;
    if (event->access & ACCESS_CHANGES) {
        g_hash_table_remove_all(paths->seen);
        return true;
    }
    uint64_t key = XXH64(event->path, strlen(event->path),
                         event->identity + event->access * 4UL + is_interpreter(access.process) * 2UL +
                             is_project_program(paths, access.process) + (uintptr_t)paths->test->sink * 31);
    return g_hash_table_add(paths->seen, GSIZE_TO_POINTER(key)) || g_str_has_prefix(event->path, "/proc/") ||
           g_str_has_prefix(event->path, "/dev/");
}

static void note_access(Paths *paths, Access access)
{
    const Event *event = access.event;
    g_autofree char *path = follow(paths, event->path, !(event->access & DUMP__ACCESS__NOFOLLOW), event->time);
    const char *process_file = path_inside("/proc/self", path);
    const Project *project = paths->analysis->world->project;
    if (paths->test->split && !is_harmless_device(path) &&
        !patterns_match(project->settings->ignored_paths, project_relative(project, path)))
        left_files_note(paths->test->split, paths->makers, path, access.event, access.process);
    bool replaces = event->access & DUMP__ACCESS__REPLACE &&
                    (S_ISREG(event->mode) || event->access & DUMP__ACCESS__NOFOLLOW);
    /* A program built with --coverage adds its counts to the old ones as it exits. */
    bool is_coverage = event->access & DUMP__ACCESS__WRITE && path_has_extension(path, ".gcda .profraw");
    if (process_file) {
        note_process_file(paths, process_file, access);
    } else if (event->kind == DUMP__KIND__MODULE || is_coverage || is_harmless_device(path) ||
               is_ignored(paths, path)) {
        return;
    } else if (strstr(path, "/__pycache__")) {
        if (event->access & DUMP__ACCESS__READ && path_has_extension(path, ".pyc"))
            note_python_source(paths, path, access);
    } else if (resolve_find_above(paths->own, path)) {
        note_own(paths, path, event);
    } else if (event->mode ? replaces : event->access & DUMP__ACCESS__CREATE) {
        note_made(paths, path, event);
    } else if (!event->mode || !project_is_own_file(paths->world->project, path)) {
        note_foreign(paths, path, access);
    }
}

static int compare_accesses(gconstpointer left, gconstpointer right)
{
    return event_compare_times(&((const Access *)left)->event, &((const Access *)right)->event);
}

static GArray *collect_accesses(Paths *paths, Process *top)
{
    GArray *accesses = g_array_new(false, false, sizeof(Access));
    g_autoptr(GPtrArray) processes = g_ptr_array_new();
    process_collect(top, processes);
    /* The runner looked its program up, which may be by a link. */
    if (top->exec)
        g_array_append_val(accesses, ((Access){top->exec, top}));
    EACH_POINTER (const Process, process, processes) {
        EACH_POINTER (const Event, event, process->events) {
            if (event->kind == DUMP__KIND__MODULE)
                g_hash_table_add(paths->modules, event_resolve(paths->world, event));
            if (event->kind == DUMP__KIND__PATH || event->kind == DUMP__KIND__STDIN ||
                event->kind == DUMP__KIND__MODULE)
                g_array_append_val(accesses, ((Access){event, process}));
        }
    }
    g_array_sort(accesses, compare_accesses);
    return accesses;
}

static void add_facts_of_run(Analysis *analysis, FoundTest *test, Process *top)
{
    g_autoptr(GHashTable) own = table_new(g_free);
    g_autoptr(GHashTable) makers = table_new(NULL);
    g_autoptr(GHashTable) removed = table_new(NULL);
    g_autoptr(GHashTable) modules = table_new(NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) passed = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) lookups = g_array_new(false, false, sizeof(Lookup));
    Paths paths = {analysis, analysis->world, test,   process_launch(top), own, makers, removed, modules,
                   seen,     passed,          lookups};

    /* The kernel found a script's interpreter by this name. */
    const char *interpreter = top->start && top->start->n_arguments ? top->start->arguments[0] : "";
    if (*interpreter == '/')
        g_free(follow(&paths, interpreter, true, top->start->time));
    g_autoptr(GArray) accesses = collect_accesses(&paths, top);
    EACH (const Access, access, accesses) {
        test_aim(test, access->process, access->event->time);
        if (access->event->kind == DUMP__KIND__STDIN)
            note_inherited_input(&paths, access->event->number, *access);
        else if (is_news(&paths, *access))
            note_access(&paths, *access);
    }
    lookups_add_facts(&paths);
}

void paths_add_facts(Analysis *analysis, FoundTest *test)
{
    EACH_POINTER (Process, top, test->tops)
        if (process_launch(top))
            add_facts_of_run(analysis, test, top);
    test_aim(test, NULL, 0);
    /* The loader read these before the recorder was there. */
    g_autofree char *cache = path_resolve("/etc/ld.so.cache", "/");
    if (!patterns_match(analysis->world->project->settings->ignored_paths, cache))
        analysis_add(analysis, test, world_status(analysis->world, cache)->st_mode ? FACT_CONTENT : FACT_KIND,
                     cache, "");
    analysis_add(analysis, test, FACT_SIZE, "/etc/ld.so.preload", "");
}
