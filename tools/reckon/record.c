#include "tools/reckon/common/launch.h"
#include "tools/reckon/common/verb.h"

static int run(int count, char **arguments)
{
    g_autoptr(Project) project = verb_start(&verb_record, NULL, &count, &arguments, 1, G_MAXINT);
    if (!project)
        return EXIT_BAD_USAGE;
    g_autoptr(GError) error = NULL;
    g_autofree char *preload = launch_preload(&error);
    if (!preload)
        return verb_fail(error);
    g_auto(GStrv) environment = g_environ_setenv(launch_environment(project), "LD_PRELOAD", preload, true);
    return launch_exec(arguments + 1, environment);
}

const Verb verb_record = {"record", "-- COMMAND...",
                          "Run a command under the recorder.\nIt writes one dump per process to dumps/, or to "
                          "REC_DIR, and exits as the command does.",
                          run};
