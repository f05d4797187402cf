/* meson test. Its list is in meson-info/, and its verdicts are in its JSON log, of which nothing is kept. */
#include "core/base/json.h"
#include "core/base/text_file.h"
#include "core/runner/runner.h"

#include <string.h>

#define SUITE_FILE "meson_test_setup.dat"

/* Prints a line for each test: whether it should fail, then all its switches. No code of the pickle's is run.
 */
static const char read_switches[] =
    "import pickle, sys\n"
    "class Any:\n"
    "    def __init__(self, *arguments): pass\n"
    "    def __setstate__(self, state): self.state = state\n"
    "class Reader(pickle.Unpickler):\n"
    "    def find_class(self, module, name): return Any\n"
    "for test in Reader(open(sys.argv[1], 'rb')).load():\n"
    "    switches = sorted(item for item in test.state.items() if isinstance(item[1], int))\n"
    "    print(int(any(value for key, value in switches if 'fail' in key or 'exitcode' in key)), switches)\n";

static bool is_program(const char *name, const char *const *arguments)
{
    for (size_t i = 1; word_in(name, "meson meson.py meson.pyz") && arguments[0] && arguments[i] && i < 4; i++)
        if (g_str_equal(arguments[i], "test"))
            return true;
    return false;
}

static bool defines_tests(const char *path)
{
    return g_str_equal(path_base_name(path), SUITE_FILE);
}

static bool find_suite(const RunnerCall *call, Suite *suite)
{
    if (g_strv_contains(call->arguments, "--list") || g_strv_contains(call->arguments, "--benchmark"))
        return false;
    EACH_POINTER (const char, path, call->read) {
        if (defines_tests(path)) {
            g_autofree char *private = g_path_get_dirname(path);
            *suite = (Suite){g_path_get_dirname(private), g_strdup("")};
            return true;
        }
    }
    return false;
}

static json_t *read_info(const Suite *suite, const char *name)
{
    g_autofree char *path = g_build_filename(suite->folder, "meson-info", name, NULL);
    return json_load_file(path, 0, NULL);
}

/* A test setup can wrap every test and set its variables, and only the build files show it. */
static Digest hash_setups(const Suite *suite)
{
    g_autoptr(json_t) list = read_info(suite, "intro-buildsystem_files.json");
    g_auto(GStrv) files = json_strings(list);
    Digest sum = DIGEST_UNKNOWN;
    for (char **file = files; *file; file++) {
        g_autofree char *text = text_file_load(*file);
        sum = text && strstr(text, "is_default") && strstr(text, "add_test_setup")
                  ? digest_add(sum, digest_text(text))
                  : sum;
    }
    return sum;
}

static ListedTest *read_test(const Project *project, const Suite *suite, json_t *entry, const char *switches)
{
    g_autofree char *directory =
        path_resolve(*json_text_at(entry, "workdir") ? json_text_at(entry, "workdir") : ".", suite->folder);
    ListedTest *test =
        listed_test_new(json_text_at(entry, "name"), json_strings(json_object_get(entry, "cmd")), directory);
    bool is_tap = g_str_equal(json_text_at(entry, "protocol"), "tap");
    test->qualifier = g_strdup(json_string_value(json_array_get(json_object_get(entry, "suite"), 0)));
    test->signal = is_tap ? SIGNAL_TAP : SIGNAL_EXIT_77;
    test->is_judged_by_output = is_tap || *switches != '0';
    json_object_del(entry, "depends");
    g_autofree char *text = json_dumps(entry, JSON_COMPACT | JSON_SORT_KEYS);
    g_autofree char *tidy = runner_tidy_id(project, text);
    test->definition = digest_mix_text(digest_text(tidy), switches);
    return test;
}

static bool list(Project *project, const Suite *suite, GPtrArray *tests, GError **error)
{
    g_autoptr(json_t) info = read_info(suite, "meson-info.json");
    g_autoptr(json_t) entries = read_info(suite, "intro-tests.json");
    if (!json_is_array(entries))
        return error_set(error, ERROR_MISSING,
                         "there is no list of tests in %s/meson-info; configure the build first",
                         suite->folder);
    if (!runner_adopt_build(project, suite->folder,
                            json_text_at(json_object_get(info, "directories"), "source"), error))
        return false;
    /* The list does not say whether a test should fail. */
    const char *file = "meson-private/" SUITE_FILE;
    const char *const command[] = {"python3", "-ISc", read_switches, file, NULL};
    g_autoptr(GBytes) output = command_output(suite->folder, command, NULL);
    g_auto(GStrv) switches =
        g_strsplit(output && g_bytes_get_size(output) ? g_bytes_get_data(output, NULL) : "\n", "\n", -1);
    if (!output || (json_array_size(entries) && g_strv_length(switches) != json_array_size(entries) + 1))
        return error_set(error, ERROR_FAILED, "python3 cannot read %s/meson-private/" SUITE_FILE,
                         suite->folder);
    Digest setups = hash_setups(suite);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        ListedTest *test = read_test(project, suite, json_array_get(entries, i), switches[i]);
        test->definition = digest_mix(test->definition, setups);
        g_ptr_array_add(tests, test);
    }
    return true;
}

static Verdict verdict_of(const char *result)
{
    if (word_in(result, "OK SKIP EXPECTEDFAIL"))
        return VERDICT_PASSED;
    return word_in(result, "FAIL TIMEOUT ERROR UNEXPECTEDPASS") ? VERDICT_FAILED : VERDICT_UNKNOWN;
}

/* The log's names differ from version to version, so its commands are what is matched. */
static void read_log(const char *log, GHashTable *verdicts)
{
    g_auto(GStrv) lines = g_strsplit(log, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autoptr(json_t) entry = json_loads(*line, JSON_ALLOW_NUL, NULL);
        g_auto(GStrv) command = json_strings(json_object_get(entry, "command"));
        for (char **start = command; *start; start++) {
            char *key = runner_launch_key("", (const char *const *)start);
            guint worst = MAX(GPOINTER_TO_UINT(g_hash_table_lookup(verdicts, key)),
                              verdict_of(json_text_at(entry, "result")) + 1);
            g_hash_table_insert(verdicts, key, GUINT_TO_POINTER(worst));
        }
    }
}

static void judge(const RunnerCall *call, const Suite *suite, GPtrArray *tests)
{
    (void)suite;
    g_autoptr(GHashTable) verdicts = table_new(NULL);
    EACH_ENTRY (path, void, unused, call->written) {
        g_autofree char *log =
            strstr(path, "/meson-logs/") && path_has_extension(path, ".json") ? text_file_load(path) : NULL;
        if (log)
            read_log(log, verdicts);
    }
    EACH_POINTER (ListedTest, test, tests) {
        g_autofree char *key = runner_launch_key("", (const char *const *)test->command);
        guint verdict = GPOINTER_TO_UINT(g_hash_table_lookup(verdicts, key));
        test->verdict = verdict ? (Verdict)(verdict - 1) : VERDICT_UNKNOWN;
    }
}

const Runner meson_runner = {"meson", is_program, defines_tests, judge, SUITE_FILE, find_suite, .list = list};
