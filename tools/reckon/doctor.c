#include <stdio.h>
#include <unistd.h>

#include "analyzer/recording.h"
#include "core/verify/causes.h"
#include "schemas/plan_format.h"
#include "tools/reckon/common/incomplete.h"
#include "tools/reckon/common/verb.h"

static bool check_installed(const char *name)
{
    g_autofree char *path = verb_library_path(name);
    if (access(path, R_OK))
        printf("%s is missing. Build or install reckon again.\n", path);
    else if (strpbrk(path, ": "))
        printf("%s has a space or colon in its path, which LD_PRELOAD cannot take. Move reckon.\n", path);
    else
        return true;
    return false;
}

/* Whether the dumps show a shell and its child, with nothing hidden. */
static bool check_dumps(const char *folder)
{
    g_autoptr(GPtrArray) recordings = g_ptr_array_new_with_free_func((GDestroyNotify)recording_free);
    recordings_find(folder, recordings, NULL);
    Dump__Cause cause = recordings->len == 1 ? DUMP__CAUSE__NONE : DUMP__CAUSE__UNRECORDED_CHILD;
    g_autofree char *where = NULL;
    EACH_POINTER (Recording, recording, recordings) {
        recording_read(recording);
        EACH_POINTER (const Process, process, recording->processes) {
            const char *detail = NULL;
            Dump__Cause found = process_blind_spot(process, &detail);
            cause = found ? found : cause;
            where = found && !where ? g_strdup(detail) : where;
        }
        recording_remove_dumps(recording);
    }
    if (cause)
        printf("Recording does not work here: %s (%s).\n  %s\n", cause_words(cause).name,
               where ? where : "/bin/sh", cause_words(cause).cure);
    else
        puts("Recording works here.");
    return !cause;
}

static bool check_recording(void)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = g_dir_make_tmp("reckon-XXXXXX", &error);
    if (!folder) {
        printf("%s. Set TMPDIR to a folder that you can write.\n", error->message);
        return false;
    }
    g_autofree char *library = verb_library_path("librec.so");
    g_auto(GStrv) environment = g_environ_setenv(g_environ_setenv(g_get_environ(), "LD_PRELOAD", library, true),
                                                 "REC_DIR", folder, true);
    g_spawn_sync(NULL, (char *[]){"/bin/sh", "-c", "/bin/sh -c :; :", NULL}, environment, G_SPAWN_DEFAULT, NULL,
                 NULL, NULL, NULL, NULL, NULL);
    bool works = check_dumps(folder);
    g_autofree char *ignore_file = g_build_filename(folder, ".gitignore", NULL);
    unlink(ignore_file);
    rmdir(folder);
    return works;
}

static bool check_store(Project *project)
{
    g_autoptr(World) world = world_new(project);
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store = store_open(world, &error);
    if (!store) {
        printf("%s%s\n", error->message,
               error->code == ERROR_MISSING || error->code == ERROR_DAMAGED
                   ? ". Record the tests, then analyze."
                   : ".");
        return error->code == ERROR_MISSING;
    }
    if (!incomplete_print(store, true))
        puts("No trace is incomplete.");
    return true;
}

static int run(int count, char **arguments)
{
    g_autoptr(Project) project = verb_start(&verb_doctor, NULL, &count, &arguments, 0, 0);
    if (!project)
        return EXIT_BAD_USAGE;
    bool can_record = check_installed("librec.so") && check_installed(PLANNER_PATH) && check_recording();
    return check_store(project) && can_record ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Verb verb_doctor = {"doctor", "",
                          "Say what stops recording here, and the cure.\nExit status 1: recording does not "
                          "work, or the store cannot be used.",
                          run};
