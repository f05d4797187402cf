/*
 * ctest. Its verdicts come from its exit status and its own list of failed tests, which allow for WILL_FAIL
 * and regular expressions, so the recorded command needs no extra option.
 */
#include <ftw.h>
#include <jansson.h>
#include <stdio.h>

#include "core/base/text_file.h"
#include "core/runner/runner.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

enum { STATUS_TESTS_FAILED = 8 };

static bool is_test_file(const char *path)
{
    return word_in(path_base_name(path), "CTestTestfile.cmake DartTestfile.txt");
}

static bool defines_tests(const char *path)
{
    return is_test_file(path) || path_has_extension(path, ".cmake");
}

static bool find_suite(const RunnerCall *call, Suite *suite)
{
    const char *configuration = "";
    for (const char *const *argument = call->arguments; *argument; argument++) {
        if (g_str_equal(*argument, "-N") || g_str_has_prefix(*argument, "--show-only"))
            return false;
        if (word_in(*argument, "-C --build-config") && argument[1])
            configuration = argument[1];
        else if (g_str_has_prefix(*argument, "-C"))
            configuration = *argument + 2;
    }
    EACH_POINTER (const char, path, call->read) {
        if (is_test_file(path)) {
            *suite = (Suite){g_path_get_dirname(path), g_strdup(configuration)};
            return true;
        }
    }
    return false;
}

/* The value of an entry of the nearest CMakeCache.txt, or NULL. */
static char *cache_entry(const char *folder, const char *name)
{
    g_autofree char *top = path_find_upwards(folder, "CMakeCache.txt");
    g_autofree char *path = top ? g_build_filename(top, "CMakeCache.txt", NULL) : NULL;
    g_autofree char *cache = path ? text_file_load(path) : NULL;
    g_autofree char *start = g_strdup_printf("\n%s:INTERNAL=", name);
    const char *value = cache ? strstr(cache, start) : NULL;
    return value ? g_strndup(value + strlen(start), strcspn(value + strlen(start), "\r\n")) : NULL;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

/* --show-only overwrites the log in its working directory, so it runs in one that only points to the suite. */
static GBytes *show_tests(const Suite *suite, GError **error)
{
    g_autofree char *scratch = g_dir_make_tmp("reckon-XXXXXX", error);
    if (!scratch)
        return NULL;
    g_autofree char *path = g_build_filename(scratch, "CTestTestfile.cmake", NULL);
    g_autoptr(GString) script = g_string_new("subdirs(\"");
    for (const char *at = suite->folder; *at; at++)
        g_string_append_c(g_string_append(script, strchr("\\\"$", *at) ? "\\" : ""), *at);
    g_string_append(script, "\")\n");

    g_autofree char *own = cache_entry(suite->folder, "CMAKE_CTEST_COMMAND");
    const char *program = own && g_file_test(own, G_FILE_TEST_IS_EXECUTABLE) ? own : "ctest";
    const char *const arguments[] = {program, "--show-only=json-v1", *suite->configuration ? "-C" : NULL,
                                     suite->configuration, NULL};
    bool written = g_file_set_contents_full(path, script->str, -1, G_FILE_SET_CONTENTS_NONE, 0600, error);
    GBytes *output = written ? command_output(scratch, arguments, error) : NULL;
    nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return output;
}

static json_t *property(json_t *test, const char *name)
{
    size_t index = 0;
    json_t *entry = NULL;
    json_array_foreach (json_object_get(test, "properties"), index, entry)
        if (!g_strcmp0(json_string_value(json_object_get(entry, "name")), name))
            return json_object_get(entry, "value");
    return NULL;
}

static GStrv strings_of(json_t *array)
{
    GStrv strings = g_new0(char *, json_array_size(array) + 1);
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *text = json_string_value(json_array_get(array, i));
        strings[i] = g_strdup(text ? text : "");
    }
    return strings;
}

static Digest hash_definition(const Project *project, json_t *entry, const char *directory)
{
    json_object_del(entry, "backtrace");
    g_autofree char *text = json_dumps(entry, JSON_COMPACT | JSON_SORT_KEYS);
    Digest digest = digest_rooted(text, strlen(text), project->root);
    g_auto(GStrv) required = strings_of(property(entry, "REQUIRED_FILES"));
    for (char **file = required; *file; file++) {
        g_autofree char *path = g_canonicalize_filename(*file, directory);
        digest = digest_mix_number(digest, (uint64_t)g_file_test(path, G_FILE_TEST_EXISTS));
    }
    return digest;
}

static ListedTest *read_test(const Project *project, const Suite *suite, json_t *entry)
{
    const char *name = json_string_value(json_object_get(entry, "name"));
    const char *directory = json_string_value(property(entry, "WORKING_DIRECTORY"));
    ListedTest *test = g_new0(ListedTest, 1);
    test->runner_name = g_strdup(name ? name : "");
    test->command = strings_of(json_object_get(entry, "command"));
    test->directory = path_resolve(directory ? directory : ".", suite->folder);
    test->definition = hash_definition(project, entry, test->directory);
    test->needs = g_ptr_array_new();
    test->is_judged_by_output =
        json_is_true(property(entry, "WILL_FAIL")) || property(entry, "PASS_REGULAR_EXPRESSION") ||
        property(entry, "FAIL_REGULAR_EXPRESSION") || property(entry, "SKIP_REGULAR_EXPRESSION");
    return test;
}

static void add_under(GHashTable *lists, json_t *names, ListedTest *test)
{
    g_auto(GStrv) fixtures = strings_of(names);
    for (char **fixture = fixtures; *fixture; fixture++)
        g_ptr_array_add(lists_at(lists, *fixture), test);
}

static void read_tests(const Project *project, const Suite *suite, json_t *entries, GPtrArray *tests)
{
    g_autoptr(GHashTable) providers = lists_new();
    g_autoptr(GHashTable) users = lists_new();
    size_t index = 0;
    json_t *entry = NULL;
    json_array_foreach (entries, index, entry) {
        if (!json_is_object(entry) || json_is_true(property(entry, "DISABLED")))
            continue;
        ListedTest *test = read_test(project, suite, entry);
        g_ptr_array_add(tests, test);
        add_under(providers, property(entry, "FIXTURES_SETUP"), test);
        add_under(providers, property(entry, "FIXTURES_CLEANUP"), test);
        add_under(users, property(entry, "FIXTURES_REQUIRED"), test);
    }
    EACH_ENTRY (fixture, GPtrArray, list, users)
        EACH_POINTER (ListedTest, user, list)
            g_ptr_array_extend(user->needs, lists_at(providers, fixture), NULL, NULL);
}

static bool list(Project *project, const Suite *suite, GPtrArray *tests, GError **error)
{
    /* Listing runs the folder's CMake code, and a store from elsewhere may name any folder. */
    g_autofree char *sources = cache_entry(suite->folder, "CMAKE_HOME_DIRECTORY");
    g_autofree char *home = sources ? path_resolve(sources, suite->folder) : NULL;
    g_autofree char *top_file = g_build_filename(suite->folder, "CTestTestfile.cmake", NULL);
    if (!g_file_test(top_file, G_FILE_TEST_IS_REGULAR))
        return error_set(error, ERROR_MISSING, "there is no %s; configure the build first", top_file);
    if (!project_contains(project, suite->folder) && !(home && project_contains(project, home)))
        return error_set(error, ERROR_FAILED,
                         "%s is no build of this project; if it is, add it to build_folders in reckon.ini",
                         suite->folder);
    project_add_folder(project, suite->folder);
    if (home)
        project_add_folder(project, home);

    g_autoptr(GBytes) output = show_tests(suite, error);
    if (!output)
        return false;
    const char *text = g_bytes_get_size(output) ? g_bytes_get_data(output, NULL) : "";
    json_error_t problem;
    g_autoptr(json_t) document = json_loads(text, 0, &problem);
    if (!json_is_array(json_object_get(document, "tests")))
        return error_set(error, ERROR_FAILED, "cannot read ctest's list of the tests in %s: %s", suite->folder,
                         document ? "it has no tests" : problem.text);
    read_tests(project, suite, json_object_get(document, "tests"), tests);
    return true;
}

static GHashTable *failures(const RunnerCall *call, const Suite *suite)
{
    g_autofree char *logs = g_build_filename(suite->folder, "Testing", "Temporary", "LastTestsFailed", NULL);
    g_autofree char *log = NULL;
    EACH_ENTRY (path, void, unused, call->written)
        if (!log && g_str_has_prefix(path, logs) && path_has_extension(path, ".log"))
            log = text_file_load(path);
    /* A dashboard script may exit 0 after failures, so the log comes first. */
    if (!log && call->status)
        return NULL;
    if (call->status < 0 || (call->status && !(call->status & STATUS_TESTS_FAILED)))
        return NULL;

    GHashTable *names = table_new(NULL);
    g_auto(GStrv) lines = g_strsplit(log ? log : "", "\n", -1);
    for (char **line = lines; *line; line++)
        if (strchr(*line, ':'))
            set_add(names, strchr(*line, ':') + 1); /* after the test's number */
    return names;
}

const Runner ctest_runner = {"ctest", find_suite, list, defines_tests, failures};
