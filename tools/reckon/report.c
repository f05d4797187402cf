#include "reports/figures.h"
#include "tools/reckon/common/verb.h"

/* The files of reports/page/, in this order. */
static const char *const parts[] = {
#include "reports/page.h"
};
enum { MARKUP, STYLE, CHARTS, SCRIPT };

/* With no "<" in it, nothing in the data can end its element. */
static void append_data(GString *page, const json_t *figures)
{
    g_autofree char *text = json_dumps(figures, JSON_COMPACT | JSON_REAL_PRECISION(5));
    for (const char *at = text; *at; at++) {
        if (*at == '<')
            g_string_append(page, "\\u003c");
        else
            g_string_append_c(page, *at);
    }
}

static int run(int count, char **arguments)
{
    g_autofree char *output = NULL;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "The page to write", "FILE.html"}, {0}};
    g_autoptr(Project) project = verb_start(&verb_report, options, &count, &arguments, 0, 0);
    if (project && !output)
        verb_say("give -o, as in: reckon report -o reckon.html");
    if (!project || !output)
        return EXIT_BAD_USAGE;
    g_autoptr(GError) error = NULL;
    bool has_store = g_file_test(project->store, G_FILE_TEST_EXISTS);
    g_autoptr(Selection) selection =
        has_store ? verb_select_from_store(project, &error) : selection_make(project, &(SelectOptions){0});
    if (selection && !selection->store)
        selection->store = store_new();
    g_autoptr(json_t) figures = selection ? figures_find(selection, &error) : NULL;
    if (!figures)
        return verb_fail(error);
    g_autoptr(GString) page = g_string_new(parts[MARKUP]);
    g_string_append_printf(page, "<style>\n%s</style>\n<script id=\"figures\" type=\"application/json\">",
                           parts[STYLE]);
    append_data(page, figures);
    g_string_append_printf(page, "</script>\n<script>\n%s%s</script>\n", parts[CHARTS], parts[SCRIPT]);
    return g_file_set_contents(output, page->str, (gssize)page->len, &error) ? EXIT_SUCCESS : verb_fail(error);
}

const Verb verb_report = {"report", "", "Write one HTML page: time saved, whether it is safe, and what to fix.",
                          run};
