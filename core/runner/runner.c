#include "core/runner/runner.h"

static const Runner *const runners[] = {&ctest_runner};

const Runner *runner_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(runners); i++)
        if (g_str_equal(runners[i]->name, name))
            return runners[i];
    return NULL;
}

static void listed_test_free(gpointer pointer)
{
    ListedTest *test = pointer;
    g_free(test->name);
    g_free(test->runner_name);
    g_strfreev(test->command);
    g_free(test->directory);
    g_ptr_array_unref(test->needs);
    g_free(test);
}

char *runner_tidy_id(const Project *project, const char *text)
{
    GString *id = g_string_new(NULL);
    while (*text) {
        const char *rest =
            g_str_has_prefix(text, project->root) && project->root[1] ? text + strlen(project->root) : NULL;
        bool starts_word = !id->len || !g_ascii_isalnum(id->str[id->len - 1]);
        if (rest && starts_word && (!*rest || strchr("/ \"':;", *rest))) {
            bool has_more = *rest == '/' && rest[1] && rest[1] != ' ';
            g_string_append(id, has_more ? "" : ".");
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

/* Twins are told apart by their folders, and failing that by their order. */
static void name_tests(const Project *project, const Suite *suite, GPtrArray *tests)
{
    g_autoptr(GHashTable) by_name = lists_new();
    g_autoptr(GHashTable) taken = table_new(NULL);
    EACH_POINTER (ListedTest, test, tests)
        g_ptr_array_add(lists_at(by_name, test->runner_name), test);
    EACH_POINTER (ListedTest, test, tests) {
        const char *folder =
            lists_at(by_name, test->runner_name)->len > 1 ? path_inside(suite->folder, test->directory) : NULL;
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
    g_autoptr(GPtrArray) tests = g_ptr_array_new_with_free_func(listed_test_free);
    if (!runner->list(project, suite, tests, error))
        return NULL;
    name_tests(project, suite, tests);
    return g_steal_pointer(&tests);
}
