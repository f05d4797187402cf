/*
 * ctest. Its verdicts come from its exit status and its own list of failed tests, which allow for WILL_FAIL
 * and regular expressions, so the recorded command needs no extra option.
 */

#include <stdio.h>

#include "core/base/json.h"
#include "core/base/text_file.h"
#include "core/runner/runner.h"
#include "schemas/answer_format.h"

#define SUITE_FILE "CTestTestfile.cmake"

enum { STATUS_TESTS_FAILED = 8 };

static bool is_test_file(const char *path)
{
    return word_in(path_base_name(path), SUITE_FILE " DartTestfile.txt");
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

static void append_quoted(GString *script, const char *text)
{
    g_string_append_c(script, '"');
    for (; *text; text++)
        g_string_append_c(g_string_append(script, strchr("\\\"$", *text) ? "\\" : ""), *text);
    g_string_append(script, "\" ");
}

/* --show-only overwrites the log in its working directory, so it runs in one that only points to the suite. */
static GBytes *show_tests(const Suite *suite, GError **error)
{
    g_autofree char *scratch = g_dir_make_tmp("reckon-XXXXXX", error);
    if (!scratch)
        return NULL;
    g_autofree char *path = g_build_filename(scratch, SUITE_FILE, NULL);
    g_autoptr(GString) script = g_string_new("subdirs(");
    append_quoted(script, suite->folder);
    g_string_append(script, ")\n");

    g_autofree char *own = cache_entry(suite->folder, "CMAKE_CTEST_COMMAND");
    const char *program = own && g_file_test(own, G_FILE_TEST_IS_EXECUTABLE) ? own : "ctest";
    const char *const arguments[] = {program, "--show-only=json-v1", *suite->configuration ? "-C" : NULL,
                                     suite->configuration, NULL};
    bool written = g_file_set_contents_full(path, script->str, -1, G_FILE_SET_CONTENTS_NONE, 0600, error);
    GBytes *output = written ? command_output(scratch, arguments, error) : NULL;
    path_remove_all(scratch);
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

static Digest hash_definition(const Project *project, json_t *entry, const char *directory)
{
    json_object_del(entry, "backtrace");
    g_autofree char *text = json_dumps(entry, JSON_COMPACT | JSON_SORT_KEYS);
    g_autofree char *tidy = runner_tidy_id(project, text);
    Digest digest = digest_text(tidy);
    g_auto(GStrv) required = json_strings(property(entry, "REQUIRED_FILES"));
    for (char **file = required; *file; file++) {
        g_autofree char *path = g_canonicalize_filename(*file, directory);
        digest = digest_mix_number(digest, (uint64_t)g_file_test(path, G_FILE_TEST_EXISTS));
    }
    return digest;
}

/* gtest_discover_tests() gives each test this one. */
static bool has_own_skip_expression(json_t *entry)
{
    g_auto(GStrv) expressions = json_strings(property(entry, "SKIP_REGULAR_EXPRESSION"));
    return *expressions && (expressions[1] || !strstr(*expressions, "  SKIPPED "));
}

static ListedTest *read_test(const Project *project, const Suite *suite, json_t *entry, GHashTable *folders)
{

    const char *directory = json_string_value(property(entry, "WORKING_DIRECTORY"));
    directory = directory ? directory : ".";
    if (!g_hash_table_contains(folders, directory))
        g_hash_table_insert(folders, g_strdup(directory), path_resolve(directory, suite->folder));
    const char *folder = g_hash_table_lookup(folders, directory);
    ListedTest *test =
        listed_test_new(json_text_at(entry, "name"), json_strings(json_object_get(entry, "command")), folder);
    test->qualifier = g_strdup(path_inside(suite->folder, folder));
    test->signal =
        property(entry, "FIXTURES_SETUP") || property(entry, "FIXTURES_CLEANUP") ? SIGNAL_NONE : SIGNAL_MESSAGE;
    test->definition = hash_definition(project, entry, test->directory);

    test->is_judged_by_output = json_is_true(property(entry, "WILL_FAIL")) ||
                                property(entry, "PASS_REGULAR_EXPRESSION") ||
                                property(entry, "FAIL_REGULAR_EXPRESSION") || has_own_skip_expression(entry);
    return test;
}

static void add_under(GHashTable *lists, json_t *names, ListedTest *test)
{
    g_auto(GStrv) fixtures = json_strings(names);
    for (char **fixture = fixtures; *fixture; fixture++)
        g_ptr_array_add(lists_at(lists, *fixture), test);
}

static void read_tests(const Project *project, const Suite *suite, json_t *entries, GPtrArray *tests)
{
    g_autoptr(GHashTable) providers = lists_new();
    g_autoptr(GHashTable) users = lists_new();
    g_autoptr(GHashTable) waiting = lists_new();
    g_autoptr(GHashTable) folders = table_new(g_free);
    size_t index = 0;
    json_t *entry = NULL;
    json_array_foreach (entries, index, entry) {
        if (!json_is_object(entry) || json_is_true(property(entry, "DISABLED")))
            continue;
        ListedTest *test = read_test(project, suite, entry, folders);
        g_ptr_array_add(tests, test);
        add_under(providers, property(entry, "FIXTURES_SETUP"), test);
        add_under(providers, property(entry, "FIXTURES_CLEANUP"), test);
        add_under(users, property(entry, "FIXTURES_REQUIRED"), test);
        if (!property(entry, "FIXTURES_CLEANUP")) /* ctest makes that wait for all the fixture's users */
            add_under(waiting, property(entry, "DEPENDS"), test);
    }
    EACH_POINTER (ListedTest, test, tests)
        test->is_awaited = g_hash_table_contains(waiting, test->runner_name);
    EACH_ENTRY (fixture, GPtrArray, list, users)
        EACH_POINTER (ListedTest, user, list)
            g_ptr_array_extend(user->needs, lists_at(providers, fixture), NULL, NULL);
}

static bool list(Project *project, const Suite *suite, GPtrArray *tests, GError **error)
{
    /* Listing runs the folder's CMake code, and a store from elsewhere may name any folder. */
    g_autofree char *sources = cache_entry(suite->folder, "CMAKE_HOME_DIRECTORY");

    g_autofree char *top_file = g_build_filename(suite->folder, SUITE_FILE, NULL);
    if (!g_file_test(top_file, G_FILE_TEST_IS_REGULAR))
        return error_set(error, ERROR_MISSING, "there is no %s; configure the build first", top_file);
    if (!runner_adopt_build(project, suite->folder, sources, error))
        return false;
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

static void judge(const RunnerCall *call, const Suite *suite, GPtrArray *tests)
{
    g_autofree char *logs = g_build_filename(suite->folder, "Testing", "Temporary", "LastTestsFailed", NULL);
    g_autofree char *log = NULL;
    EACH_ENTRY (path, void, unused, call->written)
        if (!log && g_str_has_prefix(path, logs) && path_has_extension(path, ".log"))
            log = text_file_load(path);
    /* A dashboard script may exit 0 after failures, so the log comes first. */
    if (call->status < 0 || (call->status && !(log && call->status & STATUS_TESTS_FAILED)))
        return;
    g_autoptr(GHashTable) names = table_new(NULL);
    g_auto(GStrv) lines = g_strsplit(log ? log : "", "\n", -1);
    for (char **line = lines; *line; line++)
        if (strchr(*line, ':'))
            set_add(names, strchr(*line, ':') + 1); /* after the test's number */
    EACH_POINTER (ListedTest, test, tests)
        test->verdict = g_hash_table_contains(names, test->runner_name) ? VERDICT_FAILED : VERDICT_PASSED;
}

/* In ctest, setting this property adds to what the test has. */
static char *show_skips(const Suite *suite, const GPtrArray *tests)
{
    GString *script = g_string_new("include(");
    g_autofree char *own = g_build_filename(suite->folder, SUITE_FILE, NULL);
    append_quoted(script, own);
    g_string_append(script, ")\nset_tests_properties(");
    EACH_POINTER (const ListedTest, test, tests)
        if (test->signal)
            append_quoted(script, test->runner_name);
    g_string_append(script, "\"\" PROPERTIES SKIP_REGULAR_EXPRESSION \"^" SKIP_MESSAGE "\")\n");
    return g_string_free(script, false);
}

static bool is_program(const char *name, const char *const *arguments)
{
    (void)arguments;
    return g_str_equal(name, "ctest");
}

const Runner ctest_runner = {"ctest",    is_program, defines_tests, judge,
                             SUITE_FILE, find_suite, list,          .show_skips = show_skips};
