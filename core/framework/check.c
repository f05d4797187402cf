/*
 * Check 0.13 and later, linked statically. The runner logs each test before and after it forks for it. A TCase
 * starts with its name, and a TF with a pointer to a TTest, which does too.
 */
#include "core/framework/framework.h"

enum { PASS = 1 }; /* a TestResult starts with this, or another enum test_result */

static const MarkRule marks[] = {
    {"log_test_start", .mark = {.boundary = DUMP__BOUNDARY__CASE_BEGINS,
                                .name = {{FROM_RSI, 1}, {FROM_RDX, 2}},
                                .separator = ':'}},
    {"log_test_end", .mark = {.boundary = DUMP__BOUNDARY__CASE_ENDS, .fails = {{FROM_RSI}, 4, ~(1U << PASS)}}},
    {"log_suite_start", .mark = {.boundary = DUMP__BOUNDARY__SUITE_BEGINS, .name = {{FROM_RSI, 1}}}},
    {"log_suite_end", .mark = {.boundary = DUMP__BOUNDARY__SUITE_ENDS}},
    {0}};

static const Reporter reporters[] = {
    {"_mark_point", .line = LINE_IN_RSI}, {"_ck_assert_failed", .line = LINE_IN_RSI}, {0}};

/* tcase_name() came with the TTest. */
const Framework check_framework = {
    "Check",
    PATTERNS("_tcase_add_test", "tcase_name"),
    marks,
    .own = PATTERNS("send_file*", "current_test_name", "alarm_received", "group_pid", "error_jmp_buffer",
                    "cur_fork_status*", "ck_mutex_lock", "clockid.*", "sig*_old_action", "num_tests_run.*"),
    .reporters = reporters,
    .descriptions = "*_ttest"};
