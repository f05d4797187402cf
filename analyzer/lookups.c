/* Turns what a test looked up or listed into facts, once it is known what the test made itself. */
#include "analyzer/paths.h"
#include "analyzer/resolve.h"

/* Whether the folder's entries now are those that the test saw, apart from its own. */
static bool listing_is_as_seen(const Paths *paths, const char *folder, const Event *event)
{
    const struct stat *status = world_status(paths->world, folder);
    const GPtrArray *writes = g_hash_table_lookup(paths->analysis->writes->by_folder, folder);
    if (file_identity(status) == event->identity || path_is_kernel_made(folder))
        return true;
    if (!writes || nanoseconds(status->st_ctim) > paths->analysis->recording->end + CLOCK_SLACK)
        return false;
    g_autoptr(GHashTable) checked = g_hash_table_new(g_str_hash, g_str_equal);
    EACH_POINTER (const Write, write, writes) {
        if (write->event->time < event->time || !g_hash_table_add(checked, write->path) ||
            g_hash_table_contains(paths->test->made, write->path) ||
            g_str_has_suffix(write->path, "/__pycache__") || is_ignored(paths, write->path))
            continue;
        if (!write->event->mode != !world_status(paths->world, write->path)->st_mode)
            return false;
    }
    return g_hash_table_size(checked);
}

static void add_listing(Paths *paths, const char *folder, const Event *event)
{
    g_autoptr(GString) own_names = g_string_new(NULL);
    g_autoptr(GPtrArray) made = table_sorted_keys(paths->test->made);
    EACH_POINTER (const char, path, made) {
        const char *name = path_inside(folder, path);
        if (name && !strchr(name, '/') && world_status(paths->world, path)->st_mode)
            g_string_append_printf(own_names, "%s%s/", own_names->len ? "" : "/", name);
    }
    if (!listing_is_as_seen(paths, folder, event))
        set_incomplete(paths, DUMP__CAUSE__CHANGED_INPUT, folder);
    analysis_add(paths->analysis, paths->test, FACT_LISTING, folder, own_names->str);
}

/*
 * Tools such as as, cp and mkdir look at their output before they make it, and so does a test that clears
 * its own. Any other test that looks first may take another path when the file is there, as with a cache.
 */
static bool only_prepares_output(const Paths *paths, const Lookup *lookup)
{
    const Process *process = lookup->access.process;
    if (!resolve_find_above(paths->test->made, lookup->path))
        return false;
    return resolve_find_above(paths->removed, lookup->path) || lookup->access.event->access & ACCESS_CHANGES ||
           (!is_project_program(paths, process) && !is_interpreter(process) &&
            !(lookup->access.event->access & DUMP__ACCESS__READ));
}

static void add_lookup(Paths *paths, const Lookup *lookup)
{
    const Event *event = lookup->access.event;
    const char *path = lookup->path;
    /* A shell looks at a program before it runs it; the program's size is not what it is after. */
    bool is_run =
        g_hash_table_contains(paths->modules, path) &&
        (is_interpreter(lookup->access.process) || !is_project_program(paths, lookup->access.process));
    bool has_size =
        event->access & DUMP__ACCESS__SIZE && !is_run && !g_hash_table_contains(paths->test->made, path);
    if (event->access & DUMP__ACCESS__LIST) {
        add_listing(paths, path, event);
    } else if (S_ISLNK(event->mode)) {
        if (file_identity(world_status(paths->world, path)) != event->identity)
            set_incomplete(paths, DUMP__CAUSE__CHANGED_INPUT, path);
        analysis_add(paths->analysis, paths->test, FACT_LINK, path, "");
    } else {
        add_as_seen(paths, has_size && S_ISREG(event->mode) ? FACT_SIZE : FACT_KIND, path, event);
    }
}

void lookups_add_facts(Paths *paths)
{
    EACH (const Lookup, lookup, paths->lookups) {
        test_aim(paths->test, lookup->access.process, lookup->access.event->time);
        if (!only_prepares_output(paths, lookup))
            add_lookup(paths, lookup);
        g_free(lookup->path);
    }
}
