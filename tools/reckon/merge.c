#include "core/store/upkeep.h"
#include "tools/reckon/common/verb.h"

static int run(int count, char **arguments)
{
    g_autoptr(Project) project = verb_start(&verb_merge, NULL, &count, &arguments, 1, G_MAXINT);
    if (!project)
        return EXIT_BAD_USAGE;
    g_autoptr(GError) error = NULL;
    Upkeep done = {0};
    if (!upkeep_merge(project, (const char *const *)arguments + 1, &done, &error))
        return verb_fail(error);
    verb_say("%s now has %u trace%s of %u test%s", project_relative(project, project->store), done.traces,
             plural(done.traces), done.tests, plural(done.tests));
    return EXIT_SUCCESS;
}

const Verb verb_merge = {"merge", "STORE...",
                         "Fold other stores into this one.\nOrder and repetition do not matter. If one cannot "
                         "be read, nothing changes.",
                         run};
