/*
 * Rust's libtest, in either mangling. Each case runs in a thread whose name is the start of its own. The
 * layouts of libtest's structures are not fixed, so the whole name comes from the table that holds the case's
 * function.
 */
#include "core/framework/framework.h"

static const MarkRule marks[] = {
    {"_*4test28_*_rust_begin_short_backtrace*",
     .mark = {.boundary = DUMP__BOUNDARY__CASE_BEGINS, .name = {{FROM_THREAD_NAME}}, .value = {FROM_RSI}}},
    /* The first byte of a TestResult is 0 for TrOk. */
    {"_*4test11test_result11calc_result*",
     .mark = {.boundary = DUMP__BOUNDARY__CASE_ENDS, .wraps = true, .fails = {{FROM_RESULT}, 1, NOT_ZERO}}},
    {0}};

/* --exact would also apply to the user's own filters. */
static bool skip_arguments(const char *const *own, const GPtrArray *names, GPtrArray *arguments)
{
    bool is_exact = g_strv_contains(own, "--exact");
    for (const char *const *argument = own + 1; *argument; argument++) {
        bool is_value = word_in(argument[-1], "--test-threads --color --format --logfile -Z");
        if (g_str_equal(*argument, "--") ||
            (!is_exact && ((**argument != '-' && !is_value) || g_str_has_prefix(*argument, "--skip"))))
            return false;
    }
    if (!is_exact)
        g_ptr_array_add(arguments, g_strdup("--exact"));
    EACH_POINTER (const char, name, names)
        g_ptr_array_add(arguments, g_strconcat("--skip=", name, NULL));
    return true;
}

static const CaseTable table = {"_*4test16test_main_static*", .arguments = 2, .words = 1};

const Framework libtest_framework = {"libtest",
                                     .marks = marks,
                                     .table = &table,
                                     .is_named_by_table = true,
                                     .own = PATTERNS("_ZN4test*", "_RNv*Cs*_4test*"),
                                     .skip_arguments = skip_arguments};
