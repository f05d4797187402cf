/* GLib's tests. The library is usually stripped, so the functions that add cases are all there is to go by. */
#include "core/framework/framework.h"

#define ADDS(...)                                                                                              \
    {MARK_CALLBACKS, .skip = SKIP_BY_CALLBACK, .name = {{FROM_RDI}}, .callbacks = {__VA_ARGS__}},              \
        .function = "g_test_skip"

static const MarkRule marks[] = {{"g_test_add_func", ADDS(0, FROM_RSI)},
                                 {"g_test_add_data_func", ADDS(0, FROM_RDX)},
                                 {"g_test_add_data_func_full", ADDS(0, FROM_RDX)},
                                 {"g_test_add_vtable", ADDS(FROM_RCX, FROM_R8, FROM_R9)},
                                 {"g_test_fail", {.action = MARK_FAILURE}, .is_optional = true},
                                 {0}};

static const Reporter reporters[] = {{"g_assertion_message*", .line = LINE_IN_RDX}, {0}};

const Framework glib_framework = {"GLib", .marks = marks, .reporters = reporters,
                                  .adders = PATTERNS("g_test_add_*")};
