/* automake's test drivers. Each call runs one test, and writes its verdict to a .trs file. */
#include "core/base/text_file.h"
#include "core/runner/runner.h"

#include <string.h>

/* Of an option before the "--"; or NULL. */
static const char *value_of(const char *const *arguments, const char *option)
{
    for (; *arguments && !g_str_equal(*arguments, "--"); arguments++) {
        if (g_str_equal(*arguments, option))
            return arguments[1];
        if (g_str_has_prefix(*arguments, option) && (*arguments)[strlen(option)] == '=')
            return *arguments + strlen(option) + 1;
    }
    return NULL;
}

static bool is_program(const char *name, const char *const *arguments)
{
    (void)name;
    return value_of(arguments, "--test-name") && value_of(arguments, "--trs-file");
}

static bool defines_tests(const char *path)
{
    return strstr(path_base_name(path), "-driver");
}

static SkipSignal signal_for(const char *const *arguments)
{
    for (; *arguments && **arguments != '-'; arguments++) {
        if (g_str_equal(path_base_name(*arguments), "test-driver"))
            return SIGNAL_EXIT_77;
        if (g_str_has_prefix(path_base_name(*arguments), "tap-driver"))
            return SIGNAL_TAP;
    }
    return SIGNAL_NONE;
}

static ListedTest *name_child(const RunnerCall *call, const char *const *arguments, const char *directory)
{
    /* The command ends the driver's own, and a wrapper may have dropped the "--" before it. */
    guint count = g_strv_length((GStrv)arguments);
    guint all = g_strv_length((GStrv)call->arguments);
    if (!count || count + 4 > all || !g_strv_equal(call->arguments + all - count, arguments) ||
        is_program("", arguments))
        return NULL;
    ListedTest *test =
        listed_test_new(value_of(call->arguments, "--test-name"), g_strdupv((GStrv)arguments), directory);
    bool should_fail = !g_strcmp0(value_of(call->arguments, "--expect-failure"), "yes");
    test->qualifier = g_strdup(directory);
    test->signal = signal_for(call->arguments);
    test->is_judged_by_output = should_fail || test->signal != SIGNAL_EXIT_77;
    test->definition = (Digest){should_fail, test->signal};
    return test;
}

static void judge(const RunnerCall *call, const Suite *suite, GPtrArray *tests)
{
    (void)suite;
    g_autofree char *path = path_resolve(value_of(call->arguments, "--trs-file"), call->directory);
    g_autofree char *results = g_hash_table_contains(call->written, path) ? text_file_load(path) : NULL;
    if (!results || !strstr(results, ":test-result:"))
        return;
    bool has_failed = g_regex_match_simple("^\\s*:test-result:\\s*(FAIL|XPASS|ERROR)", results,
                                           G_REGEX_MULTILINE | G_REGEX_RAW, 0);
    EACH_POINTER (ListedTest, test, tests)
        test->verdict = has_failed ? VERDICT_FAILED : VERDICT_PASSED;
}

const Runner automake_runner = {"automake", is_program, defines_tests, judge, .name_child = name_child};
