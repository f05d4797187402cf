/* GoogleTest 1.10 and later, built with libstdc++. A TestInfo starts with two strings: the suite and the name.
 */
#include "core/framework/framework.h"

#include <string.h>

#define REPEATER "_ZN7testing8internal17TestEventRepeater"
#define NAME_AT(info) .name = {{info, 1, {0}}, {info, 1, {32}}}, .separator = '.'

enum { NONFATAL_FAILURE = 1, FATAL_FAILURE = 2 }; /* TestPartResult::Type */

static const MarkRule marks[] = {
    {REPEATER "11OnTestStartERKNS_8TestInfoE",
     .mark = {.boundary = DUMP__BOUNDARY__CASE_BEGINS, NAME_AT(FROM_RSI)}},
    {REPEATER "9OnTestEndERKNS_8TestInfoE", .mark = {.boundary = DUMP__BOUNDARY__CASE_ENDS}},
    {REPEATER "16OnTestSuiteStartERKNS_9TestSuiteE",
     .mark = {.boundary = DUMP__BOUNDARY__SUITE_BEGINS, .name = {{FROM_RSI, 1, {8}}}}},
    {REPEATER "14OnTestSuiteEndERKNS_9TestSuiteE", .mark = {.boundary = DUMP__BOUNDARY__SUITE_ENDS}},
    {REPEATER "16OnTestPartResultERKNS_14TestPartResultE",
     .mark = {MARK_FAILURE, .when = {{FROM_RSI}, 4, 1 << NONFATAL_FAILURE | 1 << FATAL_FAILURE}}},
    {"_ZNK7testing8internal12AssertHelperaSERKNS_7MessageE", {.action = MARK_REPORT}, .is_optional = true},
    {"_ZN7testing8TestInfo3RunEv",
     {MARK_GATE, .skip = SKIP_BY_JUMP, NAME_AT(FROM_RDI)},
     "_ZN7testing8TestInfo4SkipEv",
     .is_optional = true},
    {0}};

static const Reporter reporters[] = {
    {"_ZN7testing8internal12AssertHelperC*TypeEPKci*", LINE_IN_RCX, .only_on_failure = true},
    {"_ZN7testing8internal12AssertHelperC*TypeESt17basic_string_view*", LINE_IN_R8, .only_on_failure = true},
    {"_ZN7testing8internal9DeathTest6CreateE*", .line = LINE_IN_RCX},
    {"_ZN7testing8internal8MockSpec*18InternalExpectedAtEPKci*", .line = LINE_IN_RDX},
    {"_ZN7testing11ScopedTrace9PushTraceEPKci*", .line = LINE_IN_RDX},
    {"_ZN7testing11ScopedTraceC*EPKci*", .line = LINE_IN_RDX},
    {0}};

static const Registration registration = {
    "_ZN7testing8internal23MakeAndRegisterTestInfoE*",
    .helpers =
        PATTERNS("_ZN7testing8internal*", "_ZNK7testing8internal*", "_ZN7testing8UnitTest11GetInstanceEv",
                 "_ZN7testing8UnitTest27parameterized_test_registryEv"),
    .glue =
        PATTERNS("_ZN7testing8internal15TestFactoryImplI*EC2Ev", "_ZN7testing8internal15TestFactoryImplI*EC1Ev",
                 "_ZN7testing8internal15TestFactoryImplI*ED0Ev", "_ZN7testing8internal15TestFactoryImplI*ED1Ev",
                 "_ZN7testing8internal15TestFactoryImplI*ED2Ev", "_ZN7testing8internal16SuiteApiResolverI*",
                 "_ZN*_Test13AddToRegistryEv"),
    .per_case = PATTERNS("*10test_info_E", "*gtest_*dummy_*", "*gtest_*_registered_*",
                         "_ZTVN7testing8internal*", "_ZN7testing8internal12TypeIdHelper*")};

/* A suite's line ends in a dot, and its cases are indented below it. Either may have a comment after it. */
static void read_list(GStrv lines, const char *const *filters, GPtrArray *names)
{
    const char *suite = NULL;
    bool runs_disabled = g_strv_contains(filters, "--gtest_also_run_disabled_tests");
    for (; *lines; lines++) {
        char *comment = strstr(*lines, "  # ");
        *(comment ? comment : *lines + strlen(*lines)) = '\0';
        if (**lines != ' ')
            suite = g_str_has_suffix(*lines, ".") ? *lines : NULL;
        g_autofree char *name = suite && **lines == ' ' ? g_strconcat(suite, g_strchug(*lines), NULL) : NULL;
        if (name && (runs_disabled ||
                     !symbol_matches_any(name, PATTERNS("DISABLED_*", "*/DISABLED_*", "*.DISABLED_*"))))
            g_ptr_array_add(names, g_steal_pointer(&name));
    }
}

const Framework googletest_framework = {
    "GoogleTest",
    PATTERNS("_ZN7testing8internal*B5cxx11*"),
    marks,
    .own = PATTERNS("_ZN7testing8internal*", "_ZNK7testing8internal*", "_ZZN7testing8internal*",
                    "_ZN7testing7TempDir*", "_ZZN7testing8UnitTest*",
                    "_ZN7testing18WithParamInterface*10parameter_E", "_ZN7testing*FLAGS_g*",
                    "_ZN7testing12_GLOBAL__N_1*g_*registry*", "_ZZN7testing12_GLOBAL__N_1*CallReaction*",
                    "_ZN7testing12_GLOBAL__N_1*g_uninteresting*", "_ZN7testing22g_gmock_implicit_sequence*",
                    "*10test_info_E", "*gtest_*dummy_*", "*gtest_*_registered_*"),
    .reporters = reporters,
    .registration = &registration,
    .filters = PATTERNS("--gtest_filter=*", "--gtest_also_run_disabled_tests"),
    .list_arguments = PATTERNS("--gtest_list_tests"),
    .read_list = read_list};
