#include "core/base/moment.h"
#include "core/history/aliases.h"
#include "core/history/forget.h"
#include "core/store/upkeep.h"
#include "selector/selection.h"
#include "tools/reckon/common/verb.h"

static GHashTable *find_listed(Project *project)
{
    GHashTable *listed = table_new(NULL);
    g_autoptr(Selection) selection = selection_make(project, &(SelectOptions){0});
    EACH_ENTRY (name, const Decision, decision, selection->decisions) {
        set_add(listed, name);
        for (guint i = 0; decision->trace && i < decision->trace->scopes->len; i++)
            g_hash_table_add(
                listed, g_strconcat(name, CASE_SEPARATOR, scope_at(decision->trace->scopes, i)->name, NULL));
    }
    return listed;
}

static bool forget_tests(Project *project, GError **error)
{
    g_autoptr(GHashTable) listed = find_listed(project);
    g_autoptr(GArray) aliases = aliases_read(project, error);
    g_autoptr(World) world = world_new(project);
    g_autoptr(Store) store = aliases ? store_open_to_write(world, error) : NULL;
    if (store)
        history_forget(store->history, &project->settings->dials, moment_now(), listed, aliases);
    return store && store_commit(store, world, error);
}

static int run(int count, char **arguments)
{
    g_autofree char *suite = NULL;
    const GOptionEntry options[] = {{"forget", 0, 0, G_OPTION_ARG_FILENAME, &suite,
                                     "Also drop the suite that status shows under this name", "SUITE"},
                                    {0}};
    g_autoptr(Project) project = verb_start(&verb_gc, options, &count, &arguments, 0, 0);
    if (!project)
        return EXIT_BAD_USAGE;
    g_autoptr(GError) error = NULL;
    Upkeep done = {0};
    if (!g_file_test(project->store, G_FILE_TEST_EXISTS)) {
        verb_say("there is no store at %s", project->store);
        return EXIT_SUCCESS;
    }
    if (!forget_tests(project, &error) || !upkeep_collect(project, suite, &done, &error))
        return verb_fail(error);
    verb_say("dropped %u trace%s and kept %u; the store has %lu kB", done.dropped, plural(done.dropped),
             done.traces, done.size / 1000);
    return EXIT_SUCCESS;
}

const Verb verb_gc = {
    "gc", "", "Drop old traces, and shrink the store.\nOld means past max_age, or too many for max_size.", run};
