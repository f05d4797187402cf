/* What the C, C++ and Rust runtimes add to every framework: one-time initializers, and state of their own. */
#include "core/framework/framework.h"

/* In glibc, a pthread_once_t has bit 1 set when its routine has run. */
#define IS_NOT_DONE 0x33333333U

static const MarkRule marks[] = {
    {"__cxa_guard_acquire",
     {.boundary = DUMP__BOUNDARY__ONCE_BEGINS, .value = {FROM_RDI}},
     .is_optional = true},
    {"__cxa_guard_release", {.boundary = DUMP__BOUNDARY__ONCE_ENDS, .value = {FROM_RDI}}, .is_optional = true},
    {"__cxa_guard_abort", {.boundary = DUMP__BOUNDARY__ONCE_ENDS, .value = {FROM_RDI}}, .is_optional = true},
    {"pthread_once",
     {.boundary = DUMP__BOUNDARY__ONCE_BEGINS,
      .wraps = true,
      .value = {FROM_RDI},
      .when = {{FROM_RDI}, 4, IS_NOT_DONE}},
     .is_optional = true},
    {0}};

/* The preload watches the entry of __assert_fail(). */
static const Reporter reporters[] = {{"__assert_fail", LINE_IN_RDX, .only_on_failure = true}, {0}};

static const Registration registration = {
    .helpers =
        PATTERNS("_Znw*", "_Zdl*", "_ZSt*", "_ZNSa*", "_ZNSo*", "_ZNSt*basic_string*", "_ZNKSt*basic_string*",
                 "_ZNSt6vector*", "_ZNSt8ios_base4Init*", "_ZNSt15__new_allocator*", "mem*", "strlen",
                 "__cxa_*", "_Unwind_Resume", "__gxx_personality_v0", "__clang_call_terminate",
                 "__stack_chk_fail", "__asan_*", "__ubsan_*", "__tsan_*"),
    .per_case = PATTERNS("__dso_handle", "_ZStL8__ioinit", "_ZSt*", "DW.ref.*", "__asan_*", "__gcov*")};

const Framework runtime_framework = {
    "the runtime", .marks = marks,
    .own =
        PATTERNS("*@GLIBC*", "*@CXXABI*", "_ZSt*", "_ZNSt*", "_ZNKSt*", "_ZZNSt*", "_ZZNKSt*", "_ZN9__gnu_cxx*",
                 "stdin", "stdout", "stderr", "completed.*", "__dso_handle", "DW.ref.*", "__gcov*", "__llvm_*",
                 "__prof*", "__asan*", "__odr_asan*", "__sanitizer*", "_Z*N11__sanitizer*", "_ZN6__asan*",
                 "_ZN6__lsan*", "_ZN6__tsan*", "_ZN6__msan*", "_ZN7__ubsan*", "_ZN14__interception*",
                 "_ZN3std*", "_ZN4core*", "_ZN5alloc*", "_RNv*Cs*_3std*", "_RNv*Cs*_10std_detect*", "__rust_*"),
    .reporters = reporters, .registration = &registration};
