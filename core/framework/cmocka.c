/* cmocka 1.0 and later. Its library is usually stripped, so the table of CMUnitTests is all there is to go by.
 */
#include "core/framework/framework.h"

static const MarkRule marks[] = {
    {"_cmocka_run_group_tests",
     {MARK_TABLE, .skip = SKIP_BY_CALLBACK, .size = 40, .callbacks = {16, 8, 24}},
     .function = "_skip"},
    {"_cmocka_run_group_tests",
     .mark = {.boundary = DUMP__BOUNDARY__SUITE_BEGINS, .wraps = true, .name = {{FROM_RDI}}}},
    /* Both leave the case by longjmp(). */
    {"_skip", {.boundary = DUMP__BOUNDARY__CASE_ENDS}, .is_optional = true},
    {"_fail", {.action = MARK_FAILURE}, .is_optional = true},
    {0}};

static const Reporter reporters[] = {{"_assert_true", .line = LINE_IN_RCX},
                                     {"_assert_int_*equal", .line = LINE_IN_RCX},
                                     {"_assert_string_*equal", .line = LINE_IN_RCX},
                                     {"_assert_memory_*equal", .line = LINE_IN_R8},
                                     {"_assert_in_range", .line = LINE_IN_R8},
                                     {"_fail", .line = LINE_IN_RSI},
                                     {0}};

static const CaseTable table = {"_cmocka_run_group_tests", .arguments = 5, .table_argument = 1, .words = 5,
                                .keeps_order = true};

const Framework cmocka_framework = {
    "cmocka", .marks = marks,
    .own = PATTERNS("global_expect*", "global_last_failed_assert", "cm_error_message*"), .reporters = reporters,
    .table = &table};
