#include "tools/reckon/live/lane.h"

#include "core/base/moment.h"
#include "lanes/account.h"
#include "lanes/candidates.h"
#include "lanes/plan.h"
#include "tools/reckon/common/verb.h"

#include <sys/wait.h>

static bool parse_lane(const char *text, guint *number, guint *count, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, "/", -1);
    guint64 values[2] = {0};
    bool is_valid = g_strv_length(parts) == 2 &&
                    g_ascii_string_to_unsigned(g_strstrip(parts[1]), 10, 1, MOST_LANES, &values[1], NULL) &&
                    g_ascii_string_to_unsigned(g_strstrip(parts[0]), 10, 1, values[1], &values[0], NULL);
    *number = (guint)values[0];
    *count = (guint)values[1];
    return is_valid || error_set(error, ERROR_USAGE,
                                 "--lane is \"%s\"; write N/M, as in 2/5, with N from 1 to M, and M at most %d",
                                 text, MOST_LANES);
}

/* Selection may differ between machines, so it only chooses among what is this lane's anyway. */
static bool choose_within(Share *share, const Pass *pass, double budget, GError **error)
{

    g_autoptr(Selection) selection = selection_make(pass->project, &(SelectOptions){0});
    g_autoptr(Manifest) local = pass->manifest ? NULL : manifest_make(selection, moment_now(), error);
    const Manifest *manifest = pass->manifest ? pass->manifest : local;
    if (!manifest)
        return false;
    g_autoptr(GArray) all = candidates_find(manifest, selection, !pass->is_enforced);
    g_autoptr(GArray) own = g_array_new(false, false, sizeof(Candidate));
    EACH (const Candidate, test, all)
        if ((test->program ? share_of_case(share, test->program,
                                           test->id + strlen(test->program) + strlen(CASE_SEPARATOR))
                           : share_of_test(share, test->id)) == SHARE_OWN)
            g_array_append_val(own, *test);
    g_autoptr(Plan) plan = plan_make(manifest, own, (PlanOptions){1, budget, pass->is_full});
    g_autoptr(json_t) document = plan_json(plan, manifest);
    share_add_choices(share, document, 1);
    return true;
}

static Share *share_by_plan(const Pass *pass, const char *path, guint number, guint count, GError **error)
{
    g_autoptr(json_t) plan = plan_read(path, error);
    size_t lanes = json_array_size(json_object_get(plan, "lanes"));
    if (plan && lanes != count)
        error_set(error, ERROR_USAGE, "%s is a plan for %zu lanes, and --lane says %u", path, lanes, count);
    if (!plan || lanes != count)
        return NULL;
    Share *share = share_new(number, count, plan);
    if (!pass->is_full || json_is_true(json_object_get(plan, "full")))
        share_add_choices(share, plan, number);
    return share;
}

/* Every lane finds the same file malformed, or the same folder empty. Not so with one that it cannot reach. */
static Share *share_by_manifest(Pass *pass, const LaneOptions *options, guint number, guint count,
                                Manifest **manifest, GError **error)
{
    double budget = 0;
    g_autoptr(GError) problem = NULL;
    if (options->budget && !budget_parse(options->budget, &budget, error))
        return NULL;
    pass->manifest = *manifest =
        options->manifest ? manifest_read(pass->project, options->manifest, &problem) : NULL;
    if (problem && problem->code == ERROR_FAILED) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return NULL;
    }
    if (problem)
        verb_say("warning: %s; the lanes share out all tests by name", problem->message);
    g_autoptr(Plan) plan =
        *manifest ? plan_make(*manifest, (*manifest)->tests, (PlanOptions){.lanes = count}) : NULL;
    g_autoptr(json_t) document = plan ? plan_json(plan, *manifest) : NULL;
    g_autoptr(Share) share = share_new(number, count, document);
    share->pace = *manifest ? (*manifest)->pace : 1;
    return budget <= 0 || problem || choose_within(share, pass, budget, error) ? g_steal_pointer(&share) : NULL;
}

/* Returns the status of the first that failed. */
static int repeat(Pass pass, Share *share, GHashTable *ids, guint times, bool *was_interrupted)
{
    int status = 0;
    share->only = ids;
    pass.json = NULL;
    for (guint i = 0; g_hash_table_size(ids) && i < times && !*was_interrupted; i++) {
        verb_say("lane %u of %u: run %u of %u, of %u flaky test%s%s", share->number, share->count, i + 1, times,
                 g_hash_table_size(ids), plural(g_hash_table_size(ids)),
                 ids == share->non_gating ? " that cannot fail the lane" : "");
        int last = pass_run(&pass, was_interrupted);
        status = status && !*was_interrupted ? status : last;
    }
    share->only = NULL;
    return status;
}

static bool has_results(const Pass *pass, GHashTable *ids)
{
    g_auto(Account) account = account_find(pass->seen, pass->origin.variant, pass->origin.commit, 0);
    EACH_ENTRY (id, void, unused, ids) {
        const Fate *fate = account_fate(&account, id);
        if (!fate->counts[RESULT_PASSED] && !fate->counts[RESULT_FAILED]) {
            verb_say("%s was planned, and has no result", id);
            return false;
        }
    }
    return true;
}

int lane_run(Pass pass, const LaneOptions *options)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Manifest) manifest = NULL;
    g_autoptr(Share) share = NULL;
    guint number = 0;
    guint count = 0;
    if (options->plan && (options->budget || options->manifest))
        error_set(&error, ERROR_USAGE, "--plan has its own budget and manifest; give those to reckon plan");
    else if (parse_lane(options->lane, &number, &count, &error))
        share = options->plan ? share_by_plan(&pass, options->plan, number, count, &error)
                              : share_by_manifest(&pass, options, number, count, &manifest, &error);
    if (!share)
        return W_EXITCODE(verb_fail(error), 0);
    g_autoptr(History) seen = history_new();
    pass.share = share;
    pass.seen = seen;
    /* The main pass comes last, so that the runner's own reports are of that one. */
    bool was_interrupted = false;
    int status = repeat(pass, share, share->non_gating, share->repeats + 1, &was_interrupted);
    if (!was_interrupted)
        status = has_results(&pass, share->non_gating) ? 0 : W_EXITCODE(EXIT_FAILURE, 0);
    int later = repeat(pass, share, share->repeated, share->repeats, &was_interrupted);
    status = status ? status : later;
    later = was_interrupted ? 0 : pass_run(&pass, &was_interrupted);
    const char *summary = options->summary ? options->summary : g_getenv("GITHUB_STEP_SUMMARY");
    if (summary && *summary)
        lane_write_summary(share, seen, summary);
    return later ? later : status;
}
