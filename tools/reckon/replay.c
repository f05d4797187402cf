#include "core/base/git.h"
#include "core/base/text_file.h"
#include "schemas/dump_format.h"
#include "tools/reckon/checks/replay_report.h"
#include "tools/reckon/checks/trial.h"
#include "tools/reckon/common/launch.h"
#include "tools/reckon/common/query.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

static const double USUAL_SECONDS = 3600;

typedef struct {
    Project *project;
    const char *build;
    char **arguments;
    double seconds;
    char *repository, *here;
    char *folder; /* holds the checkout, the store and each commit's result, so that it can be resumed */
} Replay;

static char *in_checkout(const Replay *replay, const char *path)
{
    return g_build_filename(replay->folder, "checkout", path_inside(replay->repository, path), NULL);
}

/* Nothing that the user's environment says may lead git, the build or the run back to the user's own files. */
static void clear_environment(const Replay *replay)
{
    static const char *const names[] = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE",    "REC_MODE",
                                        "REC_DIR", "REC_STORE",     "GITHUB_EVENT_NAME", "CI_COMMIT_BRANCH"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        g_unsetenv(names[i]);
    g_autofree char *root = in_checkout(replay, replay->project->root);
    g_autofree char *here = in_checkout(replay, replay->here);
    g_setenv("REC_ROOT", root, true);
    g_setenv("PWD", here, true);
}

/* Today's settings stand in every commit. */
static bool check_out(const Replay *replay, const char *commit, GError **error)
{
    g_autofree char *checkout = in_checkout(replay, replay->repository);
    g_autofree char *own = g_build_filename(checkout, ".git", NULL);
    g_autofree char *lock = g_build_filename(own, "index.lock", NULL);
    g_autofree char *cloned = g_file_test(own, G_FILE_TEST_EXISTS)
                                  ? g_strdup("")
                                  : git_text(replay->folder,
                                             (const char *const[]){"clone", "--shared", "--no-checkout",
                                                                   replay->repository, "checkout", NULL},
                                             error);
    unlink(lock); /* of a replay that was killed */
    g_autofree char *done =
        cloned
            ? git_text(checkout, (const char *const[]){"checkout", "--force", "--detach", commit, NULL}, error)
            : NULL;
    g_autofree char *path = g_build_filename(replay->project->root, SETTINGS_FILE, NULL);
    g_autofree char *copy = in_checkout(replay, path);
    g_autofree char *settings = text_file_load(path);
    g_autofree char *there = text_file_load(copy);
    return done && (!settings || !g_strcmp0(settings, there) || g_file_set_contents(copy, settings, -1, error));
}

static bool run_hidden(const Replay *replay, char *const *arguments, bool *has_timed_out)
{
    CommandEnd end = command_run(replay->project, &(Command){arguments, NULL, NULL, replay->seconds}, NULL);
    if (end.interruption) {
        verb_progress(" ");
        verb_say("the same command goes on from here");
        _exit(launch_end_as(W_EXITCODE(0, end.interruption)));
    }
    *has_timed_out = end.has_timed_out;
    return !end.status;
}

/* Returns what `run --json` wrote, or NULL. */
static json_t *run_in_mode(const Replay *replay, const char *mode, const char *store, bool *has_timed_out)
{
    g_autofree char *self = path_resolve("/proc/self/exe", "/");
    g_autofree char *result = g_build_filename(replay->folder, "run.json", NULL);
    g_autoptr(GPtrArray) command = g_ptr_array_new();
    const char *const head[] = {self, "run", "--mode", mode, "--store", store, "--json", result, "--"};
    for (size_t i = 0; i < G_N_ELEMENTS(head); i++)
        g_ptr_array_add(command, (gpointer)head[i]);
    for (char **argument = replay->arguments; *argument; argument++)
        g_ptr_array_add(command, *argument);
    g_ptr_array_add(command, NULL);
    unlink(result);
    run_hidden(replay, (char *const *)command->pdata, has_timed_out);
    return json_load_file(result, 0, NULL);
}

/* A shadow run analyzes every test. What reckon would have cost is measured by a live run, on a copy of the
 * store. */
static json_t *run_tests(const Replay *replay)
{
    g_autofree char *store = g_build_filename(replay->folder, "store.db", NULL);
    g_autofree char *copy = g_build_filename(replay->folder, "before.db", NULL);
    g_autofree char *bytes = NULL;
    gsize size = 0;
    bool has_copy = g_file_get_contents(store, &bytes, &size, NULL) &&
                    g_file_set_contents_full(copy, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
    bool has_timed_out = false;
    g_autoptr(json_t) run = run_in_mode(replay, "shadow", store, &has_timed_out);
    if (json_number_at(json_object_get(run, "all"), "tests") < 1)
        return json_pack("{ss}", "problem", has_timed_out ? "its tests did not end in time" : "no test ran");
    bool skips_much =
        json_number_at(run, "saved_seconds") > json_number_at(json_object_get(run, "all"), "seconds") / 2;
    g_autoptr(json_t) live = has_copy && skips_much ? run_in_mode(replay, "live", copy, &has_timed_out) : NULL;
    if (live) {
        json_object_set(run, "selection_seconds", json_object_get(live, "selection_seconds"));
        json_object_set(run, "analysis_seconds", json_object_get(live, "analysis_seconds"));
    }
    json_object_del(run, "skipped");
    return g_steal_pointer(&run);
}

static json_t *replay_commit(const Replay *replay, const char *line, GError **error)
{
    g_autofree char *commit = g_strndup(line, strcspn(line, " "));
    g_autofree char *kept = g_strdup_printf("%s/%s.json", replay->folder, commit);
    json_t *result = json_load_file(kept, 0, NULL);
    if (result || !check_out(replay, commit, error))
        return result;
    g_autofree char *here = in_checkout(replay, replay->here);
    bool has_timed_out = false;
    g_mkdir_with_parents(here, 0777);
    if (!chdir(here) &&
        run_hidden(replay, (char *const[]){"/bin/sh", "-c", (char *)replay->build, NULL}, &has_timed_out))
        result = run_tests(replay);
    else
        result =
            json_pack("{ss}", "problem", has_timed_out ? "its build did not end in time" : "it does not build");
    json_object_set_new(result, "commit", json_string(commit));
    json_object_set_new(result, "subject", json_text(line + strlen(commit) + (line[strlen(commit)] == ' ')));
    json_dump_file(result, kept, 0);
    return result;
}

/* The same history, commands and settings have the same folder. */
static char *choose_folder(const Replay *replay, const char *history)
{
    g_autofree char *path = g_build_filename(replay->project->root, SETTINGS_FILE, NULL);
    Digest key = digest_mix_text(digest_mix_text(digest_mix_text(digest_file(path), history), replay->build),
                                 replay->here);
    for (char **argument = replay->arguments; *argument; argument++)
        key = digest_mix_text(key, *argument);
    const char *chosen = g_getenv("REC_CACHE");
    g_autofree char *cache =
        chosen && *chosen ? g_strdup(chosen) : g_build_filename(g_get_user_cache_dir(), "reckon", NULL);
    g_autofree char *folder = g_strdup_printf("%s/replay-%016lx", cache, key.low);
    return path_resolve(folder, NULL);
}

/* The commit before the first is recorded too, where there is one, so that the first has traces. */
static bool replay_all(Replay *replay, int last, bool as_json, json_t *commits, GError **error)
{
    g_autofree char *count = g_strdup_printf("--max-count=%ld", (long)last + 1);
    g_autofree char *history = git_text(replay->here,
                                        (const char *const[]){"log", "--first-parent", "--no-show-signature",
                                                              "--reverse", "--format=%H %s", count, NULL},
                                        NULL);
    replay->repository =
        history ? git_text(replay->here, (const char *const[]){"rev-parse", "--show-toplevel", NULL}, NULL)
                : NULL;
    if (!replay->repository || !path_inside(replay->repository, replay->project->root) ||
        !path_inside(replay->repository, replay->here))
        return error_set(error, ERROR_USAGE,
                         "%s is in no git repository with commits, or the root is outside it", replay->here);
    replay->folder = choose_folder(replay, history);
    int lock = g_mkdir_with_parents(replay->folder, 0700) ? -1 : open(replay->folder, O_RDONLY | O_CLOEXEC);
    if (lock < 0 || flock(lock, LOCK_EX | LOCK_NB))
        return error_set(error, ERROR_FAILED, "cannot use %s: another replay has it, or it cannot be made",
                         replay->folder);
    clear_environment(replay);
    g_auto(GStrv) lines = g_strsplit(history, "\n", -1);
    guint all = g_strv_length(lines);
    if (!as_json)
        replay_print_head();
    for (guint i = 0; i < all; i++) {
        verb_progress("commit %u of %u: %.9s", i + 1, all, lines[i]);
        g_autoptr(json_t) result = replay_commit(replay, lines[i], error);
        verb_progress(" ");
        if (!result)
            return false;
        if (i + (guint)last < all)
            continue;
        json_array_append(commits, result);
        if (!as_json)
            replay_print_commit(result);
    }
    return true;
}

static int run(int count, char **arguments)
{
    int last = 0;
    g_autofree char *build = NULL;
    double seconds = USUAL_SECONDS;
    gboolean as_json = false;
    gboolean keeps = false;
    const GOptionEntry options[] = {
        {"last", 0, 0, G_OPTION_ARG_INT, &last, "Replay so many commits of this branch", "N"},
        {"build", 0, 0, G_OPTION_ARG_FILENAME, &build, "The shell command that builds a commit", "CMD"},
        TRIAL_TIMEOUT_OPTION(&seconds),
        {"keep", 0, 0, G_OPTION_ARG_NONE, &keeps, "Keep the scratch checkout and its store", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL},
        {0}};
    g_autoptr(Project) project = verb_start(&verb_replay, options, &count, &arguments, 1, G_MAXINT);
    if (project && (last < 1 || !build))
        verb_say("give --last and --build, as in: reckon replay --last 50 --build make -- make test");
    if (!project || last < 1 || !build)
        return EXIT_BAD_USAGE;
    g_autofree char *here = path_resolve(".", NULL);
    g_autoptr(json_t) commits = json_array();
    g_autoptr(GError) error = NULL;
    Replay replay = {project, build, arguments + 1, seconds > 0 ? seconds : USUAL_SECONDS, .here = here};
    bool is_done = replay_all(&replay, last, as_json, commits, &error);
    size_t missed = is_done ? replay_print_end(commits, as_json) : 0;
    if (is_done && keeps)
        verb_say("the checkout and the store are in %s", replay.folder);
    else if (is_done)
        path_remove_all(replay.folder);
    g_free(replay.repository);
    g_free(replay.folder);
    if (!is_done)
        return verb_fail(error);
    return missed ? EXIT_FAILURE : EXIT_SUCCESS;
}

const Verb verb_replay = {
    "replay", "-- COMMAND...",
    "Say what reckon would have saved over the last commits.\nIt builds and tests each in a scratch "
    "checkout, and can be resumed. Exit status 1: there was a miss.",
    run};
