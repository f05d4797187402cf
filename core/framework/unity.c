/* Unity, through RUN_TEST, the runners that its script generates, or its fixture add-on. */
#include "core/framework/framework.h"

#define RUNS_CASE .boundary = DUMP__BOUNDARY__CASE_BEGINS, .wraps = true

static const MarkRule marks[] = {
    {"UnityDefaultTestRun",
     {RUNS_CASE, .name = {{FROM_RSI}}, .skip = SKIP_BY_CALLBACK, .callbacks = {0, FROM_RDI}},
     .function = "UnityIgnore"},
    {"run_test", {RUNS_CASE, .name = {{FROM_RSI}}}, .is_optional = true},
    {"UnityTestRunner", {RUNS_CASE, .name = {{FROM_R8}, {FROM_R9}}, .separator = '.'}, .is_optional = true},
    /* Unity.CurrentTestFailed, in the default configuration. */
    {"UnityConclude*Test",
     {MARK_FAILURE, .when = {{FROM_MODULE, 0, {64}}, 4, NOT_ZERO}},
     .object = "Unity",
     .object_size = 280,
     .is_optional = true},
    {0}};

static const Reporter reporters[] = {{"UnityAssertEqualNumber", .line = LINE_IN_RCX},
                                     {"UnityAssertEqualString", .line = LINE_IN_RCX},
                                     {"UnityFail", .line = LINE_IN_RSI},
                                     {"UnityDefaultTestRun", .line = LINE_IN_RDX},
                                     {0}};

const Framework unity_framework = {"Unity", .marks = marks, .own = PATTERNS("Unity", "UnityFixture"),
                                   .reporters = reporters,
                                   .adders = PATTERNS("UnityDefaultTestRun", "run_test")};
