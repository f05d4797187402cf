#include <errno.h>
#include <unistd.h>

#include "tools/reckon/verb.h"

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

static int run(int count, char **arguments)
{
    g_autoptr(Project) project = verb_start(&verb_record, NULL, &count, &arguments, 1, G_MAXINT);
    if (!project)
        return EXIT_BAD_USAGE;
    g_autofree char *library = verb_library_path("librec.so");
    if (access(library, R_OK) || strpbrk(library, ": ")) {
        verb_say("cannot preload %s: %s", library,
                 access(library, R_OK) ? g_strerror(errno)
                                       : "LD_PRELOAD allows no space or colon; move reckon");
        return EXIT_FAILURE;
    }
    const char *others = g_getenv("LD_PRELOAD");
    g_autofree char *preload = others && *others ? g_strconcat(others, ":", library, NULL) : g_strdup(library);
    g_setenv("LD_PRELOAD", preload, true);
    g_autoptr(Project) by_default = project_open(NULL, NULL, "/dev/null", NULL);
    if (!by_default || !g_str_equal(by_default->root, project->root))
        g_setenv("REC_ROOT", project->root, true);

    arguments[count] = NULL;
    execvp(arguments[1], arguments + 1);
    int cause = errno;
    verb_say("cannot run %s: %s", arguments[1], g_strerror(cause));
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

const Verb verb_record = {"record", "-- COMMAND...",
                          "Run a command under the recorder.\nIt writes one dump per process to dumps/, or to "
                          "REC_DIR, and exits as the command does.",
                          run};
