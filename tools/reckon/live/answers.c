#include "tools/reckon/live/answers.h"

#include "schemas/dump_format.h"

#include <string.h>

enum { EXIT_SKIPPED = 77, LONGEST_ARGUMENT = 100000, LONGEST_COMMAND = 1000000 };

static void append(GByteArray *answer, Answer head, const GArray *cases, const GPtrArray *texts)
{
    head.case_count = cases ? cases->len : 0;
    EACH_POINTER (const char, text, texts)
        head.text_size += (uint32_t)strlen(text) + 1;
    g_byte_array_append(answer, (const uint8_t *)&head, sizeof head);
    if (cases)
        g_byte_array_append(answer, (const uint8_t *)cases->data, cases->len * (guint)sizeof(SkippedCase));
    EACH_POINTER (const char, text, texts)
        g_byte_array_append(answer, (const uint8_t *)text, (guint)strlen(text) + 1);
}

static void append_with_text(GByteArray *answer, Answer head, const char *text)
{
    append(answer, head, NULL, &(GPtrArray){(gpointer *)&text, text != NULL});
}

void answer_plainly(GByteArray *answer, AnswerKind kind, const char *text)
{
    append_with_text(answer, (Answer){.kind = kind}, text);
}

void answer_skip_test(GByteArray *answer, SkipSignal signal)
{
    append_with_text(answer,
                     (Answer){.kind = ANSWER_EXIT, .status = signal == SIGNAL_EXIT_77 ? EXIT_SKIPPED : 0},
                     signal == SIGNAL_TAP ? "1..0 # SKIP " SKIP_MESSAGE "\n" : SKIP_MESSAGE "\n");
}

static bool fits_a_command(const GPtrArray *arguments)
{
    size_t size = 0;
    EACH_POINTER (const char, argument, arguments) {
        size += strlen(argument) + 1 + sizeof argument;
        if (strlen(argument) > LONGEST_ARGUMENT)
            return false;
    }
    return size < LONGEST_COMMAND;
}

/* Some frameworks fail a run in which every case is left out. */
static bool can_run_no_case(const Framework *framework)
{
    for (const MarkRule *rule = framework->marks; rule->symbol; rule++)
        if (rule->mark.skip == SKIP_BY_ZEROS)
            return false;
    return !framework->skip_arguments;
}

bool answer_skip_cases(GByteArray *answer, const Framework *framework, const char *const *arguments,
                       const CaseSkips *skips)
{
    const GPtrArray *names = skips->skip->cases;
    g_autoptr(GPtrArray) more = g_ptr_array_new_with_free_func(g_free);
    if (!names->len || (!skips->running && !can_run_no_case(framework)))
        return false;
    if (framework_skips_by_marks(framework))
        append(answer, (Answer){.kind = ANSWER_RUN_QUIETLY}, skips->results, more);
    else if (framework->skip_arguments && framework->skip_arguments(arguments, names, more) &&
             fits_a_command(more))
        append(answer, (Answer){.kind = ANSWER_RESTART}, NULL, more);
    else
        return false;
    return true;
}
