#include "core/history/ci.h"

#include "core/base/json.h"

static const char *variable(const char *name)
{
    const char *value = g_getenv(name);
    return value ? value : "";
}

static bool is_github_push_to_default(void)
{
    const char *ref = variable("GITHUB_REF");
    const char *branch =
        g_str_has_prefix(ref, "refs/heads/") ? ref + sizeof "refs/heads/" - 1 : variable("GITHUB_REF_NAME");
    if (!g_str_equal(variable("GITHUB_EVENT_NAME"), "push"))
        return false;
    g_autoptr(json_t) event = json_load_file(variable("GITHUB_EVENT_PATH"), 0, NULL);
    const char *usual = json_text_at(json_object_get(event, "repository"), "default_branch");
    return *usual ? g_str_equal(branch, usual) : word_in(branch, "main master");
}

/* GitLab leaves CI_COMMIT_BRANCH unset in a merge request's pipeline. */
bool ci_is_on_default_branch(void)
{
    return is_github_push_to_default() ||
           (*variable("CI_COMMIT_BRANCH") &&
            g_str_equal(variable("CI_COMMIT_BRANCH"), variable("CI_DEFAULT_BRANCH")));
}

bool ci_is_running(void)
{
    return (*variable("CI") && !word_in(variable("CI"), "false 0")) || *variable("GITHUB_EVENT_NAME") ||
           *variable("CI_PIPELINE_SOURCE");
}

const char *ci_branch(void)
{
    static const char *const names[] = {"GITHUB_HEAD_REF", "GITHUB_REF_NAME",
                                        "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "CI_COMMIT_BRANCH"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (*variable(names[i]))
            return variable(names[i]);
    return "";
}

const char *ci_commit(void)
{
    return variable(*variable("GITHUB_SHA") ? "GITHUB_SHA" : "CI_COMMIT_SHA");
}

char *ci_description(void)
{
    g_autoptr(json_t) event = json_load_file(variable("GITHUB_EVENT_PATH"), 0, NULL);
    return g_strconcat(json_text_at(json_object_get(event, "pull_request"), "body"), "\n",
                       variable("CI_MERGE_REQUEST_DESCRIPTION"), NULL);
}
