/*
 * Catch2 2 and 3, built with libstdc++. runTest() returns its Totals through %rdi, and takes in %rdx a TestCase
 * (2) or a handle to a TestCaseInfo (3), either of which starts with the name.
 */
#include "core/framework/framework.h"

#include <string.h>

#define RUN_TEST .boundary = DUMP__BOUNDARY__CASE_BEGINS, .wraps = true, .skip = SKIP_BY_ZEROS
#define CASE_FAILED .fails = {{FROM_RESULT, 0, {40}}, 4, NOT_ZERO} /* Totals.testCases.failed */

static const MarkRule marks_of_2[] = {{"_ZN5Catch10RunContext7runTestERKNS_8TestCaseE",
                                       .mark = {RUN_TEST, CASE_FAILED, .size = 56, .name = {{FROM_RDX, 1}}}},
                                      {0}};

/* Totals has had this size since 3.3, which brought that function. */
static const MarkRule marks_of_3[] = {{"_ZN5Catch10RunContext7runTestERKNS_14TestCaseHandleE",
                                       {RUN_TEST, CASE_FAILED, .size = 64, .name = {{FROM_RDX, 2}}},
                                       .function = "_ZN5Catch25throw_test_skip_exceptionEv"},
                                      {0}};

static const Reporter reporters[] = {
    {"_ZN5Catch16AssertionHandlerC*ERKNS_9StringRefERKNS_14SourceLineInfoE*", LINE_IN_RDX,
     .structure = LINE_AFTER_FILE},
    {"_ZN5Catch16AssertionHandlerC*ENS_9StringRefERKNS_14SourceLineInfoE*", LINE_IN_RCX,
     .structure = LINE_AFTER_FILE},
    {"_ZN5Catch11SectionInfoC*ERKNS_14SourceLineInfoE*", LINE_IN_RSI, .structure = LINE_AFTER_FILE},
    {"_ZN5Catch7SectionC*ERKNS_14SourceLineInfoE*", LINE_IN_RSI, .structure = LINE_AFTER_FILE},
    {"_ZN5Catch14SourceLineInfoC*EPKcm", .line = LINE_IN_RDX},
    {0}};

static const Registration registration = {
    "_ZN5Catch7AutoRegC*",
    .helpers =
        PATTERNS("_ZN5Catch7AutoReg*", "_ZN5Catch15makeTestInvoker*", "_ZN5Catch11NameAndTagsC*",
                 "_ZN5Catch9StringRefC*", "_ZN5Catch14SourceLineInfoC*", "_ZN5Catch6Detail10unique_ptr*"),
    .glue = PATTERNS("_ZN5Catch15makeTestInvokerI*", "_ZN5Catch19TestInvokerAsMethodI*EC*",
                     "_ZN5Catch19TestInvokerAsMethodI*ED*"),
    .per_case = PATTERNS("*C_A_T_C_H_*", "*CATCH2_INTERNAL_TEST_*", "*autoRegistrar*"),
    .counters = PATTERNS("C_A_T_C_H_T_E_S_T_", "C_A_T_C_H____T_E_S_T____", "CATCH2_INTERNAL_TEST_"),
    .vetoes = PATTERNS("*[!*", "*[.*", "*[hide]*")};

/* One name on each line; one that starts with # is in quotes. */
static void read_list(GStrv lines, const char *const *filters, GPtrArray *names)
{
    (void)filters;
    for (; *lines; lines++) {
        bool is_quoted = g_str_has_prefix(*lines, "\"#");
        if (**lines)
            g_ptr_array_add(names, g_strndup(*lines + is_quoted, strlen(*lines) - (is_quoted ? 2 : 0)));
    }
}

#define SIGNS PATTERNS("_ZN5Catch*B5cxx11*")
#define FILTERS PATTERNS("[*", "~*")

const Framework catch2_framework = {"Catch2 2",
                                    SIGNS,
                                    marks_of_2,
                                    .own =
                                        PATTERNS("_ZN5Catch*", "_ZNK5Catch*", "_ZZN5Catch*", "*autoRegistrar*"),
                                    .reporters = reporters,
                                    .registration = &registration,
                                    .filters = FILTERS,
                                    .list_arguments = PATTERNS("--list-test-names-only"),
                                    .read_list = read_list};

const Framework catch3_framework = {"Catch2 3",
                                    SIGNS,
                                    marks_of_3,
                                    .own = PATTERNS("_ZN5Catch*"),
                                    .filters = FILTERS,
                                    .list_arguments = PATTERNS("--list-tests", "--verbosity", "quiet"),
                                    .read_list = read_list};
