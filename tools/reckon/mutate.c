#include "core/base/moment.h"
#include "tools/reckon/checks/mutants.h"
#include "tools/reckon/checks/trial.h"
#include "tools/reckon/common/query.h"

#include <stdio.h>
#include <string.h>

enum { USUAL_SAMPLES = 75, ONE_OF_DATA_IN = 3, DRAWS_PER_SAMPLE = 20 };
static const double SLOWDOWN = 5;

typedef struct {
    Trial trial;
    Mutants *mutants;
    uint32_t seed;
    guint tried;
    GArray *measured; /* MeasuredMutant */
} Mutating;

/* Adds the ids that failed and had not been chosen. True if anything failed. */
static bool find_misses(Trial *trial, DeciderOptions options, GHashTable *misses)
{
    g_auto(TrialRun) run = trial_run(trial, options);
    bool has_failures = false;
    EACH (const TestResult, result, run.results) {
        if (!trial_broke(trial, result))
            continue;
        has_failures = true;
        const Decision *decision = decider_choice(run.decider, result)->decision;
        g_auto(GStrv) cases = g_strsplit(result->failed_cases, "\n", -1);
        for (char **name = cases; *name; name++)
            if (!decision_runs_case(decision, *name))
                g_hash_table_add(misses, g_strconcat(result->name, CASE_SEPARATOR, *name, NULL));
        /* With its chosen cases skipped, even a crash is the fault of one that was not. */
        if (!*cases && (!decision_runs(decision) || decider_skipped_cases(run.decider, result->name)))
            set_add(misses, result->name);
    }
    return has_failures;
}

/* A test that is flaky, or a case that cannot do without a chosen one, fails without the mutation too. */
static void confirm(Trial *trial, DeciderOptions options, GHashTable *suspects, GHashTable *misses)
{
    if (!g_hash_table_size(suspects))
        return;
    g_autoptr(GHashTable) again = table_new(NULL);
    g_autoptr(GHashTable) anyway = table_new(NULL);
    find_misses(trial, options, again);
    options.mutation = (Mutation){0};
    find_misses(trial, options, anyway);
    EACH_ENTRY (id, void, unused, suspects)
        if (g_hash_table_contains(again, id) && !g_hash_table_contains(anyway, id))
            set_add(misses, id);
}

/*
 * First everything runs. Then only what was not chosen does: that shows the cases behind a crash, the tests
 * behind one at which make stops, and a case that another had spared from running the mutated code.
 */
static bool try_mutant(Mutating *mutating, const Mutant *mutant, const char *copy, GHashTable *misses)
{
    Trial *trial = &mutating->trial;
    DeciderOptions options = {SKIP_NOTHING, .replaced = mutant->module, copy, mutant->mutation};
    options.mutation.seconds = (uint16_t)MIN(1 + SLOWDOWN * trial->longest_test, INT16_MAX);
    g_autoptr(GHashTable) suspects = table_new(NULL);
    if (!find_misses(trial, options, suspects))
        return false;
    confirm(trial, options, suspects, misses);
    g_hash_table_remove_all(suspects);
    options.skipping = SKIP_CHOSEN;
    find_misses(trial, options, suspects);
    confirm(trial, options, suspects, misses);
    return true;
}

static void add_measured(Mutating *mutating, bool is_data, const char *name, GHashTable *misses)
{
    g_autoptr(GPtrArray) ids = table_sorted_keys(misses);
    g_ptr_array_add(ids, NULL);
    g_autofree char *lines = g_strjoinv("\n", (GStrv)ids->pdata);
    evidence_append_mutant(mutating->measured,
                           &(MeasuredMutant){moment_now(), mutating->seed, is_data, (char *)name, lines});
}

/* Returns how many it measured. */
static guint measure(Mutating *mutating, bool is_data, guint wanted, GError **error)
{
    g_autofree char *copy = g_build_filename(mutating->trial.scratch, "mutant", NULL);
    guint count = 0;
    for (guint64 draws = 0;
         count < wanted && draws < (guint64)wanted * DRAWS_PER_SAMPLE && !mutating->trial.interruption;
         draws++) {
        g_autoptr(GHashTable) misses = table_new(NULL);
        const Mutant *mutant = mutants_draw(mutating->mutants, is_data);
        if (!mutant)
            add_measured(mutating, is_data, "", misses);
        if (!mutant || !mutants_write_copy(mutating->mutants, mutant, copy, error))
            break;
        verb_progress("%s mutant %u of %u: %s", is_data ? "data" : "function", count + 1, wanted, mutant->name);
        mutating->tried++;
        if (try_mutant(mutating, mutant, copy, misses)) {
            add_measured(mutating, is_data, mutant->name, misses);
            count++;
        }
    }
    return count;
}

static bool save(Project *project, const GArray *measured, GError **error)
{
    g_autoptr(World) world = world_new(project);
    g_autoptr(Store) store = store_open_to_write(world, error);
    EACH (const MeasuredMutant, mutant, measured)
        if (store)
            evidence_append_mutant(store->mutants, mutant);
    return store && store_commit(store, world, error);
}

/* Returns how many were missed. */
static guint report(const Mutating *mutating, bool as_json)
{
    guint counts[2] = {0};
    guint missed = 0;
    json_t *list = json_array();
    EACH (const MeasuredMutant, mutant, mutating->measured) {
        g_auto(GStrv) ids = g_strsplit(mutant->misses, "\n", -1);
        json_t *misses = json_array();
        for (char **id = ids; *id; id++) {
            json_array_append_new(misses, json_text(*id));
            if (!as_json)
                printf("missed: %s failed, and was not selected, with %s\n", *id, mutant->name);
        }
        counts[mutant->is_data] += *mutant->name != '\0';
        missed += *ids != NULL;
        json_t *entry = json_pack("{so ss so}", "mutant", json_text(mutant->name), "kind",
                                  mutant->is_data ? "data" : "function", "misses", misses);
        if (*mutant->name)
            json_array_append(list, entry);
        json_decref(entry);
    }
    g_autoptr(json_t) document =
        json_pack("{si si si si si sI so}", "measured", counts[0] + counts[1], "missed", missed,
                  "function_mutants", counts[0], "data_mutants", counts[1], "tried", mutating->tried, "seed",
                  (json_int_t)mutating->seed, "mutants", list);
    if (as_json)
        verb_print_json(json_incref(document));
    else
        printf("%u measured (%u function, %u data), %u missed; %u more failed no test; seed %u\n",
               counts[0] + counts[1], counts[0], counts[1], missed, mutating->tried - counts[0] - counts[1],
               mutating->seed);
    return missed;
}

static int run(int count, char **arguments)
{
    int samples = USUAL_SAMPLES;
    gint64 seed = g_random_int_range(1, 1000000);
    double seconds = 0;
    gboolean as_json = false;
    const GOptionEntry options[] = {
        {"samples", 0, 0, G_OPTION_ARG_INT, &samples, "Measure so many mutants; 75 by default", "N"},
        {"seed", 0, 0, G_OPTION_ARG_INT64, &seed, "Draw them by this number", "S"},
        TRIAL_TIMEOUT_OPTION(&seconds),
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL},
        {0}};
    g_autoptr(Project) project = verb_start(&verb_mutate, options, &count, &arguments, 1, G_MAXINT);
    if (project && samples < 1)
        verb_say("--samples takes a number above 0");
    if (!project || samples < 1)
        return EXIT_BAD_USAGE;
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) measured = evidence_mutants_new();
    Mutating mutating = {
        {project, arguments + 1, .seconds = seconds}, .seed = (uint32_t)seed, .measured = measured};
    if (trial_begin(&mutating.trial, &error)) {
        g_autoptr(Mutants) mutants = mutants_new(project, mutating.trial.modules, mutating.seed);
        mutating.mutants = mutants;
        guint functions = measure(&mutating, false, (guint)(samples - samples / ONE_OF_DATA_IN), &error);
        if (!error)
            measure(&mutating, true, (guint)samples - functions, &error);
        /* The tests' own logs and outputs are then those of a run with no mutation. */
        g_auto(TrialRun) last = trial_run(&mutating.trial, (DeciderOptions){0});
        (void)last;
    }
    trial_end(&mutating.trial);
    if (error)
        return verb_fail(error);
    if (!save(project, measured, &error))
        verb_say("warning: %s; the mutants are not stored", error->message);
    return report(&mutating, as_json) ? EXIT_FAILURE : EXIT_SUCCESS;
}

const Verb verb_mutate = {"mutate", "-- COMMAND...",
                          "Break the program in memory, and check that what fails was selected.\nExit status "
                          "1: a failing test was not.",
                          run};
