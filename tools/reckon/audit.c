#include "analyzer/recording.h"
#include "core/verify/causes.h"
#include "tools/reckon/checks/trial.h"
#include "tools/reckon/checks/witness.h"
#include "tools/reckon/common/verb.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    const Project *project;
    GArray *sightings;
    GHashTable *recorded;   /* the set of "pid path" */
    GHashTable *by_program; /* a pid, as text, to its Sightings */
    guint accesses, misses;
} Audit;

static void read_dumps(Audit *audit, const char *folder)
{
    g_autoptr(GPtrArray) recordings = g_ptr_array_new_with_free_func((GDestroyNotify)recording_free);
    recordings_find(folder, recordings, NULL);
    EACH_POINTER (Recording, recording, recordings) {
        recording_read(recording);
        EACH_POINTER (const Process, process, recording->processes) {
            EACH_POINTER (const Event, event, process->events) {
                g_autofree char *path = event->path ? g_canonicalize_filename(event->path, "/") : NULL;
                if (path)
                    g_hash_table_add(audit->recorded, g_strdup_printf("%u %s", event->pid, path));
            }
        }
    }
}

/* Of what the loader tries before the recorder is there, only the project's own places are noted. */
static bool is_missed(const Audit *audit, const Sighting *sighting)
{
    g_autofree char *key = g_strdup_printf("%lu %s", sighting->pid, sighting->path);
    if (g_hash_table_contains(audit->recorded, key))
        return false;
    return !sighting->is_loading ||
           (project_contains(audit->project, sighting->path) && g_str_has_prefix(sighting->call, "open") &&
            g_file_test(sighting->path, G_FILE_TEST_IS_REGULAR) &&
            !g_str_has_suffix(sighting->path, "/librec.so"));
}

static void print_stack(const Sighting *sighting)
{
    for (guint i = 0; sighting->stack && i < sighting->stack->len; i++)
        printf("    %s\n", (const char *)sighting->stack->pdata[i]);
}

static bool is_behind_cause(const Audit *audit, const Sighting *sighting, const TestResult *result)
{
    static const char *const calls[] = {[DUMP__CAUSE__IO_URING] = "io_uring_setup",
                                        [DUMP__CAUSE__SECCOMP] = "seccomp prctl",
                                        [DUMP__CAUSE__NAMESPACE] = "unshare setns chroot mount",
                                        [DUMP__CAUSE__DEBUGGER] = "ptrace",
                                        [DUMP__CAUSE__OUTSIDE_PEER] = "connect sendto shmget",
                                        [DUMP__CAUSE__STANDARD_INPUT] = "read"};
    if (result->cause < G_N_ELEMENTS(calls) && calls[result->cause])
        return word_in(sighting->call, calls[result->cause]);
    g_autofree char *path = sighting->path ? path_resolve(sighting->path, "/") : NULL;
    return path && g_str_equal(project_relative(audit->project, path), result->detail);
}

static void audit_test(Audit *audit, const TestResult *result)
{
    g_autoptr(GHashTable) pids = table_new(NULL);
    const Sighting *behind = NULL;
    EACH (const uint64_t, pid, result->pids) {
        g_autofree char *key = g_strdup_printf("%lu", *pid);
        if (!set_add(pids, key))
            continue;
        EACH_POINTER (const Sighting, sighting, lists_at(audit->by_program, key)) {
            behind = !behind && result->cause && sighting->stack && is_behind_cause(audit, sighting, result)
                         ? sighting
                         : behind;
            audit->accesses += sighting->path != NULL;
            /* A test whose trace is incomplete always runs, and then nothing is lost. */
            if (result->cause || !sighting->path || !is_missed(audit, sighting))
                continue;
            audit->misses++;
            printf("missed: %s, %s of %s\n", result->name, sighting->call,
                   project_relative(audit->project, sighting->path));
            print_stack(sighting);
        }
    }
    if (!result->cause)
        return;
    printf("incomplete: %s, for %s%s%s\n", result->name, cause_words(result->cause).name,
           *result->detail ? ": " : "", result->detail);
    if (behind)
        print_stack(behind);
}

static bool run_audit(Project *project, char *const *arguments, const char *folder, double seconds,
                      Audit *audit, GError **error)
{
    g_auto(GStrv) environment = command_environment(project, folder, error);
    /* LeakSanitizer fails under ptrace, and make would stop there. */
    environment = g_environ_setenv(environment, "LSAN_OPTIONS", "detect_leaks=0", true);
    g_autofree char *recorder = verb_library_path("librec.so");
    verb_progress("running the tests under ptrace");
    audit->sightings = *error ? NULL : witness_watch(arguments, environment, recorder, seconds, error);
    verb_progress(" ");
    if (!audit->sightings)
        return false;
    EACH (Sighting, sighting, audit->sightings) {
        g_autofree char *key = g_strdup_printf("%lu", sighting->program_pid);
        g_ptr_array_add(lists_at(audit->by_program, key), sighting);
    }
    read_dumps(audit, folder);
    g_free(project->store);
    project->store = g_build_filename(folder, "store.db", NULL);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) results = test_results_new();
    AnalyzeSummary summary = {.results = results, .warnings = warnings};
    if (!analyze(project, (const char *const[]){folder, NULL}, (AnalyzeOptions){0}, &summary, error))
        return false;
    EACH (const TestResult, result, results)
        audit_test(audit, result);
    if (results->len)
        printf("%u test%s made %u accesses to paths; the recorder missed %u\n", results->len,
               plural(results->len), audit->accesses, audit->misses);
    return results->len ||
           error_set(error, ERROR_FAILED, "%s started no test; try reckon run on it first", arguments[0]);
}

static int run(int count, char **arguments)
{
    double seconds = 0;
    const GOptionEntry options[] = {TRIAL_TIMEOUT_OPTION(&seconds), {0}};
    g_autoptr(Project) project = verb_start(&verb_audit, options, &count, &arguments, 1, G_MAXINT);
    if (!project)
        return EXIT_BAD_USAGE;
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = command_make_folder(&error);
    if (!folder)
        return verb_fail(error);
    g_autoptr(GHashTable) recorded = table_new(NULL);
    g_autoptr(GHashTable) by_program = lists_new();
    Audit audit = {project, NULL, recorded, by_program, 0, 0};
    bool is_done = run_audit(project, arguments + 1, folder, seconds, &audit, &error);
    g_clear_pointer(&audit.sightings, g_array_unref);
    path_remove_all(folder);
    if (!is_done)
        return verb_fail(error);
    return audit.misses ? EXIT_FAILURE : EXIT_SUCCESS;
}

const Verb verb_audit = {
    "audit", "-- COMMAND...",
    "Check the recorder against ptrace, with call stacks.\nExit status 1: it missed an access.", run};
