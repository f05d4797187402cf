#include "lanes/plan.h"
#include "core/base/moment.h"
#include "core/history/origin.h"
#include "lanes/account.h"
#include "lanes/candidates.h"
#include "tools/reckon/common/verb.h"

#include <stdio.h>

static void print_list(const char *heading, const GPtrArray *candidates)
{
    if (candidates->len)
        printf("%s (%u):\n", heading, candidates->len);
    EACH_POINTER (const Candidate, test, candidates)
        printf("  %s  (%.2f s, score %.2f, flakes %.1f%%)\n", test->id, test->cost, test->score,
               100 * test->flake_rate);
}

static void print_table(const Plan *plan)
{
    double budget = plan->options.budget;
    printf("lane    tests  repeats     seconds\n");
    EACH_POINTER (const Lane, lane, plan->lanes) {
        printf("%4u %8u %8u %11.2f", lane_index + 1, lane->tests->len, lane->repeats->len, lane->seconds);
        if (budget > 0 && lane->seconds > budget)
            printf("  %.2f s over the budget, with tests that must run", lane->seconds - budget);
        putchar('\n');
    }
    print_list(plan->options.is_full ? "Flaky, and cannot fail the run" : "Withheld as flaky", plan->withheld);
    print_list("Deferred to main", plan->deferred);
    print_list("Of those, too long for any lane", plan->unschedulable);
    if (plan->lanes_needed)
        printf("Everything fits the budget in %u lane%s.\n", plan->lanes_needed, plural(plan->lanes_needed));
    else if (plan->options.is_full && budget > 0)
        puts("No number of lanes would keep the budget.");
}

static int make(const Selection *selection, const char *path, PlanOptions options, const char *output,
                bool as_json)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Manifest) manifest = path ? manifest_read(selection->world->project, path, &error) : NULL;
    if (error && error->code == ERROR_MISSING) {
        verb_say("warning: %s; nothing is deferred", error->message);
        g_clear_error(&error);
        options.budget = 0;
    }
    manifest = manifest || error ? manifest : manifest_make(selection, moment_now(), &error);
    if (!manifest)
        return verb_fail(error);
    g_autoptr(GArray) candidates = candidates_find(manifest, selection, options.is_full);
    g_autoptr(Plan) plan = plan_make(manifest, candidates, options);
    g_autoptr(json_t) document = plan_json(plan, manifest);
    g_autofree char *text = output ? json_dumps(document, JSON_INDENT(1)) : NULL;
    if (output && !g_file_set_contents(output, text, -1, &error))
        return verb_fail(error);
    if (as_json)
        verb_print_json(json_incref(document));
    else
        print_table(plan);
    return EXIT_SUCCESS;
}

static int verify(const Selection *selection, const char *path, guint lanes)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) plan = path ? plan_read(path, &error) : NULL;
    if (error)
        return verb_fail(error);
    if (!selection->store) {
        verb_say("%s", (const char *)selection->doubts->pdata[0]);
        return EXIT_FAILURE;
    }
    g_auto(Origin) origin = origin_find(selection->world->project);
    /* This job may not have built, and a build may change files that git knows. */
    const char *commit = origin.commit;
    EACH_POINTER (const Batch, batch, selection->store->history->batches)
        if (batch->lane.count && strcspn(batch->origin.commit, "+") == strcspn(origin.commit, "+") &&
            !strncmp(batch->origin.commit, origin.commit, strcspn(origin.commit, "+")))
            commit = batch->origin.commit;
    g_auto(Account) account = account_find(selection->store->history, origin.variant, commit, 0);
    lanes = plan ? (guint)json_array_size(json_object_get(plan, "lanes")) : lanes ? lanes : account.lane_count;
    g_autoptr(GHashTable) listed = selection_listed_tests(selection);
    g_autoptr(GPtrArray) faults = account_verify(&account, plan, lanes, listed);
    if (!account.batches)
        g_ptr_array_add(faults, g_strdup_printf("the store has no results of %s; merge the lanes' stores first",
                                                origin.commit));
    EACH_POINTER (const char, fault, faults)
        puts(fault);
    if (!faults->len)
        verb_say("every lane has reported, and every test is accounted for");
    return faults->len ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run(int count, char **arguments)
{
    g_autofree char *manifest = NULL;
    g_autofree char *budget = NULL;
    g_autofree char *output = NULL;
    g_autofree char *checked = NULL;
    int lanes = 0;
    gboolean is_full = false;
    gboolean as_json = false;
    gboolean verifies = false;
    const GOptionEntry options[] = {
        {"lanes", 0, 0, G_OPTION_ARG_INT, &lanes, "Plan for so many lanes", "M"},
        {"manifest", 0, 0, G_OPTION_ARG_FILENAME, &manifest,
         "A manifest or a folder of them; the store's history by default", "FILE"},
        {"budget", 0, 0, G_OPTION_ARG_FILENAME, &budget, "Defer to main what does not fit in so long a lane",
         "SECONDS"},
        {"full", 0, 0, G_OPTION_ARG_NONE, &is_full, "Plan every test, affected or not", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Also write the plan, for reckon run --plan",
         "FILE"},
        {"verify", 0, 0, G_OPTION_ARG_NONE, &verifies, "Check the merged store of a finished run instead",
         NULL},
        {"plan", 0, 0, G_OPTION_ARG_FILENAME, &checked, "With --verify: the plan that the lanes had", "FILE"},
        {0}};
    g_autoptr(Project) project = verb_start(&verb_plan, options, &count, &arguments, 0, 0);
    if (!project)
        return EXIT_BAD_USAGE;
    g_autoptr(GError) error = NULL;
    PlanOptions wanted = {(guint)lanes, 0, is_full};
    if (lanes < !verifies || lanes > MOST_LANES)
        error_set(&error, ERROR_USAGE, "give --lanes, with a number from 1 to %d", MOST_LANES);
    if (error || (budget && !budget_parse(budget, &wanted.budget, &error)))
        return verb_fail(error);
    g_autoptr(Selection) selection = selection_make(project, &(SelectOptions){0});
    return verifies ? verify(selection, checked, wanted.lanes)
                    : make(selection, manifest, wanted, output, as_json);
}

const Verb verb_plan = {"plan", "",
                        "Share the affected tests out among parallel CI jobs.\nExit status 1 with --verify: a "
                        "lane or a test has dropped out.",
                        run};
