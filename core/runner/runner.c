#include "core/runner/runner.h"

static const Runner *const runners[] = {&ctest_runner, &meson_runner, &automake_runner, &cargo_runner};

const Runner *runner_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(runners); i++)
        if (g_str_equal(runners[i]->name, name))
            return runners[i];
    return NULL;
}

const Runner *runner_of_program(const char *name, const char *const *arguments)
{
    for (size_t i = 0; i < G_N_ELEMENTS(runners); i++)
        if (runners[i]->is_program(name, arguments))
            return runners[i];
    return NULL;
}

ListedTest *listed_test_new(const char *runner_name, GStrv command, const char *directory)
{
    ListedTest *test = g_new0(ListedTest, 1);
    test->runner_name = g_strdup(runner_name);
    test->command = command;
    test->directory = g_strdup(directory);
    test->verdict = VERDICT_UNKNOWN;
    test->needs = g_ptr_array_new();
    return test;
}

void listed_test_free(ListedTest *test)
{
    g_free(test->name);
    g_free(test->runner_name);
    g_free(test->qualifier);
    g_strfreev(test->command);
    g_free(test->directory);
    g_ptr_array_unref(test->needs);
    g_free(test);
}

/* meson adds the option for GoogleTest's report to the command that it lists. */
char *runner_launch_key(const char *directory, const char *const *command)
{
    GString *key = g_string_new(directory);
    for (; *command; command++)
        if (command[1] || !g_str_has_prefix(*command, "--gtest_output="))
            g_string_append(g_string_append_c(key, '\1'), *command);
    return g_string_free(key, false);
}

bool runner_adopt_build(Project *project, const char *folder, const char *sources, GError **error)
{
    g_autofree char *home = sources && *sources ? path_resolve(sources, folder) : NULL;
    if (!project_contains(project, folder) && !(home && project_contains(project, home)))
        return error_set(error, ERROR_FAILED,
                         "%s is no build of this project; if it is, add it to build_folders in reckon.ini",
                         folder);
    project_add_folder(project, folder);
    if (home)
        project_add_folder(project, home);
    return true;
}

/* What follows one of the project's folders at the start of `text`, or NULL. */
static const char *after_folder(const Project *project, const char *text, const char **folder)
{
    for (guint i = 0; *text == '/' && i < project->folders->len; i++) {
        *folder = project->folders->pdata[i];
        const char *rest = (*folder)[1] && g_str_has_prefix(text, *folder) ? text + strlen(*folder) : NULL;
        if (rest && (!*rest || strchr("/ \"':;", *rest)))
            return rest;
    }
    return NULL;
}

char *runner_tidy_id(const Project *project, const char *text)
{
    GString *id = g_string_new(NULL);
    while (*text) {
        const char *folder = NULL;
        const char *rest = after_folder(project, text, &folder);
        bool starts_word =
            !id->len || !g_ascii_isalnum(id->str[id->len - 1]) || (id->len > 1 && id->str[id->len - 2] == '-');
        if (rest && starts_word) {
            bool has_more = *rest == '/' && rest[1] && rest[1] != ' ' && g_str_equal(folder, project->root);
            g_string_append(id, has_more ? "" : project_relative(project, folder));
            text = rest + has_more;
        } else if (*text == '\n' || g_str_has_prefix(text, "\\\n")) {
            text += *text == '\\';
            text += strspn(text, "\n\t ");
            g_string_append(id, id->len && id->str[id->len - 1] != ' ' ? " " : "");
        } else {
            g_string_append_c(id, g_ascii_iscntrl(*text) ? ' ' : *text);
            text++;
        }
    }
    return g_string_free(id, false);
}

/* Twins are told apart by their qualifiers, and failing that by their order. */
static void name_tests(const Project *project, GPtrArray *tests)
{
    g_autoptr(GHashTable) by_name = lists_new();
    g_autoptr(GHashTable) taken = table_new(NULL);
    EACH_POINTER (ListedTest, test, tests)
        g_ptr_array_add(lists_at(by_name, test->runner_name), test);
    EACH_POINTER (ListedTest, test, tests) {
        const char *folder = lists_at(by_name, test->runner_name)->len > 1 ? test->qualifier : NULL;
        g_autofree char *full = g_build_filename(folder ? folder : "", test->runner_name, NULL);
        g_autofree char *name = runner_tidy_id(project, folder && *folder ? full : test->runner_name);
        test->name = g_strdup(name);
        for (guint count = 2; !set_add(taken, test->name); count++) {
            g_free(test->name);
            test->name = g_strdup_printf("%s #%u", name, count);
        }
    }
}

GPtrArray *runner_list(const Runner *runner, Project *project, const Suite *suite, GError **error)
{
    g_autoptr(GPtrArray) tests = g_ptr_array_new_with_free_func((GDestroyNotify)listed_test_free);
    if (!runner->list(project, suite, tests, error))
        return NULL;
    name_tests(project, tests);
    return g_steal_pointer(&tests);
}
