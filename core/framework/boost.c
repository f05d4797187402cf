/*
 * Boost.Test 1.70 and later, built with libstdc++. Its collector of results hears of each test_unit, which has
 * its type first and its name at 136.
 */
#include "core/framework/framework.h"

#include <string.h>

#define COLLECTOR "_ZN5boost9unit_test19results_collector_t"
#define STARTS COLLECTOR "15test_unit_startERKNS0_9test_unitE"
#define FINISHES COLLECTOR "16test_unit_finishERKNS0_9test_unitEm"
#define IS(type) .when = {{FROM_RSI}, 4, 1U << (type)}
#define NAMED .name = {{FROM_RSI, 1, {136}}}

enum { CASE = 1, SUITE = 16, ASSERTION_FAILED = 0, INDENT = 4 };

static const MarkRule marks[] = {
    {STARTS, .mark = {.boundary = DUMP__BOUNDARY__CASE_BEGINS, IS(CASE), NAMED}},
    {STARTS, .mark = {.boundary = DUMP__BOUNDARY__SUITE_BEGINS, IS(SUITE), NAMED}},
    {FINISHES, .mark = {.boundary = DUMP__BOUNDARY__CASE_ENDS, IS(CASE)}},
    {FINISHES, .mark = {.boundary = DUMP__BOUNDARY__SUITE_ENDS, IS(SUITE)}},
    {COLLECTOR "16assertion_resultENS0_16assertion_resultE",
     .mark = {MARK_FAILURE, .when = {{FROM_RSI}, 0, 1 << ASSERTION_FAILED}}},
    {COLLECTOR "16exception_caughtERKNS_19execution_exceptionE", .mark = {.action = MARK_FAILURE}},
    {0}};

static const Reporter reporters[] = {
    {"_ZN5boost9unit_test15unit_test_log_t14set_checkpointE*", .line = LINE_IN_RDX},
    {"_ZN5boost10test_tools9tt_detail10check_frwdI*", .line = LINE_IN_RDX},
    {"_ZN5boost10test_tools9tt_detail16report_assertionE*", .line = LINE_IN_RCX},
    {0}};

static const Registration registration = {
    "_ZN5boost9unit_test9ut_detail24auto_test_unit_registrarC*",
    .helpers = PATTERNS("_ZN5boost9unit_test9ut_detail*", "_ZN5boost9unit_test9test_caseC*",
                        "_ZN5boost9unit_test14make_test_caseE*",
                        "_ZN5boost9unit_test9decorator11collector_t8instanceEv",
                        "_ZN5boost9unit_test9framework4impl29master_test_suite_name_setterC*",
                        "_ZN5boost9unit_test15unit_test_log_t8instanceEv", "_ZN5boost9unit_test12lazy_ostream*",
                        "_ZN5boost9unit_test13basic_cstring*", "_ZN5boost6detail*", "_ZN5boost8function*",
                        "_ZN5boost9function0*"),
    .per_case =
        PATTERNS("*_invokerEv", "*_invokerv", "*_registrar*", "_ZL8mtsetter", "_ZN5boost9unit_test*",
                 "_ZGVN5boost9unit_test*", "_ZTVN5boost9unit_test12lazy_ostreamE", "_ZZN5boost9function0*")};

/* Each line is a suite or a case, indented below its suite, with a star after its name if it is enabled. */
static void read_list(GStrv lines, const char *const *filters, GPtrArray *names)
{
    (void)filters;
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    for (; *lines; lines++) {
        size_t indent = strspn(*lines, " ");
        char *star = strchr(*lines, '*');
        if (!star || indent / INDENT > path->len)
            continue;
        *star = '\0';
        g_ptr_array_set_size(path, (gint)(indent / INDENT));
        g_ptr_array_add(path, *lines + indent);
        if (lines[1] && strspn(lines[1], " ") > indent)
            continue;
        g_ptr_array_add(path, NULL);
        g_ptr_array_add(names, g_strjoinv("/", (GStrv)path->pdata));
        path->len--;
    }
}

/* A filter that only disables leaves the rest as it was. Whatever depends on a disabled case is skipped too. */
static bool skip_arguments(const char *const *own, const GPtrArray *names, GPtrArray *arguments)
{
    for (; *own; own++)
        if (symbol_matches_any(*own, PATTERNS("--", "-t", "--run*")))
            return false;
    EACH_POINTER (const char, name, names)
        if (!strpbrk(name, "*,:@!"))
            g_ptr_array_add(arguments, g_strconcat("--run_test=!", name, NULL));
    return true;
}

const Framework boost_framework = {"Boost.Test",
                                   PATTERNS("_ZN5boost9unit_test*B5cxx11*", COLLECTOR "19test_unit_timed_out*"),
                                   marks,
                                   '/',
                                   .own = PATTERNS("_ZN5boost9unit_test*", "_ZNK5boost9unit_test*",
                                                   "_ZZN5boost9unit_test*", "_ZN5boost10test_tools*",
                                                   "_ZZN5boost10test_tools*",
                                                   "_ZN5boost6detail14signal_handler*", "*_registrar*E"),
                                   .reporters = reporters,
                                   .registration = &registration,
                                   .list_arguments = PATTERNS("--list_content"),
                                   .read_list = read_list,
                                   .skip_arguments = skip_arguments};
