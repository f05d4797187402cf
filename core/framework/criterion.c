/* Criterion 2. Each case runs in a process of its own. A criterion_test starts with its name and its suite's.
 */
#include "core/framework/framework.h"

static const MarkRule marks[] = {{"criterion_internal_test_setup",
                                  {.boundary = DUMP__BOUNDARY__PROCESS_IS_CASE,
                                   .name = {{FROM_MODULE, 2, {0, 8}}, {FROM_MODULE, 2}},
                                   .separator = '/'},
                                  .object = "criterion_current_test"},
                                 {"criterion_continue_test", {.action = MARK_FAILURE}, .is_optional = true},
                                 {"criterion_abort_test", {.action = MARK_FAILURE}, .is_optional = true},
                                 {0}};

static bool skip_arguments(const char *const *own, const GPtrArray *names, GPtrArray *arguments)
{
    for (; *own; own++)
        if (symbol_matches_any(*own, PATTERNS("--filter*", "--pattern*")))
            return false;
    GString *filter = g_string_new("--filter=!(");
    EACH_POINTER (const char, name, names) /* they are made of C identifiers */
        g_string_append(g_string_append(filter, name_index ? "|" : ""), name);
    g_ptr_array_add(arguments, g_string_free(g_string_append_c(filter, ')'), false));
    return true;
}

static const Reporter reporters[] = {{"criterion_send_assert", LINE_IN_RDI, .structure = LINE_AS_INT}, {0}};

static const CaseTable table = {.section = "cr_tst", .details = 24, .line = 40};

const Framework criterion_framework = {"Criterion",
                                       .marks = marks,
                                       .table = &table,
                                       .reporters = reporters,
                                       .own = PATTERNS("criterion_*", "cri_*"),
                                       .skip_arguments = skip_arguments};
