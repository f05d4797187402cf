#include "analyzer/analyze.h"
#include "schemas/dump_format.h"
#include "tools/reckon/common/verb.h"

static int run(int count, char **arguments)
{
    gboolean keep = false;
    const GOptionEntry options[] = {{"keep", 0, 0, G_OPTION_ARG_NONE, &keep, "Keep the dumps", NULL}, {0}};
    g_autoptr(Project) project = verb_start(&verb_analyze, options, &count, &arguments, 0, G_MAXINT);
    if (!project)
        return EXIT_BAD_USAGE;
    const char *chosen = g_getenv("REC_DIR");
    const char *const usual[] = {chosen && *chosen ? chosen : DUMP_FOLDER, NULL};

    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    AnalyzeSummary summary = {.warnings = warnings};
    bool done = analyze(project, count > 1 ? (const char *const *)arguments + 1 : usual,
                        (AnalyzeOptions){.keep = keep}, &summary, &error);
    EACH_POINTER (const char, warning, warnings)
        verb_say("%s", warning);
    if (!done)
        return verb_fail(error);
    guint tests = summary.traced + summary.failed + summary.incomplete;
    verb_say("%u test%s in %u dump%s: %u traced, %u failed, %u incomplete%s", tests, plural(tests),
             summary.dumps, plural(summary.dumps), summary.traced, summary.failed, summary.incomplete,
             summary.incomplete ? " (reckon doctor says why)" : "");
    return EXIT_SUCCESS;
}

const Verb verb_analyze = {"analyze", "[DUMPS...]",
                           "Fold recorded dumps into the store.\nDUMPS is dumps/, or REC_DIR, by default.",
                           run};
