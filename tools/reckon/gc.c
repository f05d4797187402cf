#include "core/store/upkeep.h"
#include "tools/reckon/verb.h"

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
    if (!upkeep_collect(project, suite, &done, &error))
        return verb_fail(error);
    verb_say("dropped %u trace%s and kept %u; the store has %lu kB", done.dropped, plural(done.dropped),
             done.traces, done.size / 1000);
    return EXIT_SUCCESS;
}

const Verb verb_gc = {
    "gc", "", "Drop old traces, and shrink the store.\nOld means past max_age, or too many for max_size.", run};
