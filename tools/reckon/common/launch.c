#include "tools/reckon/common/launch.h"

#include "tools/reckon/common/verb.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_BY_SIGNAL = 128 };

char *launch_preload(GError **error)
{
    g_autofree char *library = verb_library_path("librec.so");
    if (access(library, R_OK) || strpbrk(library, ": ")) {
        error_set(error, ERROR_FAILED, "cannot preload %s: %s", library,
                  access(library, R_OK) ? g_strerror(errno)
                                        : "LD_PRELOAD allows no space or colon; move reckon");
        return NULL;
    }
    const char *others = g_getenv("LD_PRELOAD");
    return others && *others ? g_strconcat(others, ":", library, NULL) : g_strdup(library);
}

GStrv launch_environment(const Project *project)
{
    g_autoptr(Project) by_default = project_open(NULL, NULL, "/dev/null", NULL);
    bool is_found = by_default && g_str_equal(by_default->root, project->root);
    return is_found ? g_get_environ() : g_environ_setenv(g_get_environ(), "REC_ROOT", project->root, true);
}

void launch_hide(void)
{
    setpgid(0, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        dup2(nothing, descriptor);
}

int launch_exec(char *const *arguments, char *const *environment)
{
    execvpe(arguments[0], arguments, environment);
    int cause = errno;
    verb_say("cannot run %s: %s", arguments[0], g_strerror(cause));
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int launch_end_as(int status)
{
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    fflush(NULL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
    return EXIT_BY_SIGNAL + WTERMSIG(status);
}
