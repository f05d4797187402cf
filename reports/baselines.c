#include "reports/baselines.h"

#include "core/base/git.h"
#include "core/history/ci.h"
#include "core/history/origin.h"
#include "selector/change_list.h"

#define MARKER "ACCEPT_COVERAGE_DEBT:"

const Baseline *baseline_at(const History *history, const char *commit, const char *set)
{
    EACH (const Baseline, baseline, history->baselines)
        if (g_str_equal(baseline->commit, commit) && g_str_equal(baseline->set, set))
            return baseline;
    return NULL;
}

static const char *baseline_find_commit(const Project *project, const History *history, const char *start)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const Baseline, baseline, history->baselines)
        g_hash_table_add(known, baseline->commit);
    g_autofree char *list = git_text(
        project->root, (const char *const[]){"rev-list", "--date-order", "--max-count=5000", start, "--", NULL},
        NULL);
    g_auto(GStrv) commits = g_strsplit(list ? list : "", "\n", -1);
    for (char **commit = commits; *commit; commit++)
        if (g_hash_table_contains(known, *commit))
            return g_hash_table_lookup(known, *commit);
    return NULL;
}

static guint accepted_debt(const char *text, const char *set)
{
    g_autofree char *name = g_regex_escape_string(set, -1);
    g_autofree char *pattern =
        g_strconcat(MARKER "[ \\t]*[`\"]?", name, "[`\"]?[ \\t]+\\+[ \\t]*(\\d{1,9})", NULL);
    g_autoptr(GRegex) marker = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    guint most = 0;
    for (g_regex_match(marker, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *number = g_match_info_fetch(match, 1);
        most = MAX(most, (guint)g_ascii_strtoull(number, NULL, 10));
    }
    return most;
}

static bool is_touched(const Project *project, const CoverageSet *set, GHashTable *changed)
{
    EACH_ENTRY (path, void, unused, changed)
        if (patterns_match(set->sources, project_relative(project, path)) ||
            patterns_match(set->tests, project_relative(project, path)))
            return true;
    return false;
}

/* Returns whether it passes. */
static bool judge_set(const CoverageCount *count, const Baseline *baseline, bool was_touched, const char *text,
                      GPtrArray *lines)
{
    guint debt =
        baseline && count->uncovered > baseline->uncovered ? count->uncovered - baseline->uncovered : 0;
    bool passes = !debt || !was_touched || debt <= accepted_debt(text, count->name);
    if (!baseline)
        g_ptr_array_add(lines, g_strdup_printf("%s: only reported, since the baseline does not have this set",
                                               count->name));
    else if (!debt)
        g_ptr_array_add(lines, g_strdup_printf("%s: passes, with %u uncovered against %u", count->name,
                                               count->uncovered, baseline->uncovered));
    else if (passes)
        g_ptr_array_add(
            lines,
            g_strdup_printf("%s: %u more uncovered; %s", count->name, debt,
                            was_touched ? "accepted" : "only reported, since the change did not touch it"));
    else
        g_ptr_array_add(
            lines, g_strdup_printf("%s: FAILS, with %u more uncovered than at %.9s; test them, or put \"" MARKER
                                   " %s +%u\" in the change's description",
                                   count->name, debt, baseline->commit, count->name, debt));
    return passes;
}

bool baselines_gate(const Selection *selection, const Coverage *coverage, const char *description,
                    GPtrArray *lines)
{
    const Project *project = selection->world->project;
    const History *history = selection->store->history;
    g_auto(Origin) origin = origin_find(project);
    const char *base = baseline_find_commit(project, history, strchr(origin.commit, '+') ? "HEAD" : "HEAD^@");
    g_autoptr(GHashTable) changed = table_new(NULL);
    const char *why = !project->settings->coverage_sets->len ? "reckon.ini has no [coverage NAME] section"
                      : !base || !change_list_since(project, base, changed, NULL) ? "no ancestor has a baseline"
                      : coverage->failed                                          ? "a test failed"
                      : coverage->stale                                           ? "some tests have yet to run"
                                                                                  : NULL;
    if (why) {
        g_ptr_array_add(lines, g_strconcat("only reported, since ", why, NULL));
        return true;
    }
    g_autofree char *untracked = git_text(
        project->root,
        (const char *const[]){"-c", "core.quotePath=false", "ls-files", "--others", "--exclude-standard", NULL},
        NULL);
    g_auto(GStrv) names = g_strsplit(untracked ? untracked : "", "\n", -1);
    for (char **name = names; *name; name++)
        g_hash_table_add(changed, project_absolute(project, *name));
    g_autofree char *range = g_strconcat(base, "..HEAD", NULL);
    g_autofree char *messages =
        git_text(project->root, (const char *const[]){"log", "--format=%B", range, "--", NULL}, NULL);
    g_autofree char *of_request = ci_description();
    g_autofree char *text = g_strconcat(description, "\n", of_request, "\n", messages, NULL);
    bool passes = true;
    EACH_POINTER (const CoverageSet, set, project->settings->coverage_sets)
        passes &=
            judge_set(&g_array_index(coverage->counts, CoverageCount, set_index + 1),
                      baseline_at(history, base, set->name), is_touched(project, set, changed), text, lines);
    return passes;
}
