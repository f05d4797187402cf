#include "reports/coverage.h"
#include "core/base/markup.h"
#include "core/base/text_file.h"
#include "core/history/origin.h"
#include "core/image/demangle.h"
#include "reports/baselines.h"
#include "tools/reckon/common/verb.h"

#include <stdio.h>

static const SourceFunction *function_at(const Coverage *coverage, guint index)
{
    return coverage->functions->pdata[index];
}

/* The count of the file whose functions start at that index. */
static CoverageCount count_file(const Coverage *coverage, guint start)
{
    CoverageCount count = {function_at(coverage, start)->file, 0, 0};
    for (guint i = start; i < coverage->functions->len && function_at(coverage, i)->file == count.name; i++) {
        count.functions++;
        count.uncovered += !function_at(coverage, i)->is_entered[0];
    }
    return count;
}

static void print_count(CoverageCount count)
{
    g_autofree char *name = markup_line(*count.name ? count.name : "(all)");
    printf("%9u %9u %7.1f%%  %s\n", count.functions, count.uncovered,
           100 - 100.0 * count.uncovered / MAX(count.functions, 1), name);
}

/* With sets, a function that only some other set's tests enter is uncovered too. */
static bool is_uncovered(const Settings *settings, const SourceFunction *function)
{
    for (guint i = 0; i <= settings->coverage_sets->len; i++)
        if (coverage_includes(settings, i, function) && !function->is_entered[i])
            return true;
    return false;
}

static void print_tables(const Coverage *coverage, const Settings *settings)
{
    puts("functions uncovered  covered  set");
    EACH (const CoverageCount, count, coverage->counts)
        print_count(*count);
    puts("\nfunctions uncovered  covered  file");
    for (guint i = 0; i < coverage->functions->len; i += count_file(coverage, i).functions)
        print_count(count_file(coverage, i));
    const char *heading = "\nUncovered:\n";
    EACH_POINTER (const SourceFunction, function, coverage->functions) {
        if (!is_uncovered(settings, function))
            continue;
        g_autofree char *name = demangle_name(function->symbol);
        g_autofree char *raw = g_strdup_printf("%s:%d: %s", function->file, function->line, name);
        g_autofree char *line = markup_line(raw);
        printf("%s  %s\n", heading, line);
        heading = "";
    }
}

static json_t *json_coverage(const Coverage *coverage, const GPtrArray *gate, bool passes)
{
    json_t *sets = json_array();
    json_t *functions = json_array();
    EACH (const CoverageCount, count, coverage->counts)
        json_array_append_new(sets, json_pack("{so si si}", "set", json_text(count->name), "functions",
                                              count->functions, "uncovered", count->uncovered));
    EACH_POINTER (const SourceFunction, function, coverage->functions) {
        g_autofree char *name = demangle_name(function->symbol);
        json_array_append_new(functions, json_pack("{so so si sb}", "name", json_text(name), "file",
                                                   json_text(function->file), "line", function->line, "covered",
                                                   function->is_entered[0]));
    }
    return json_pack("{so so so sb}", "sets", sets, "functions", functions, "gate", json_texts(gate), "passed",
                     passes);
}

/* genhtml wants lines, so each function has its first. A name ends at a comma, and a path at the line's end. */
static void add_lcov_file(GString *text, const Project *project, const Coverage *coverage, guint start)
{
    CoverageCount count = count_file(coverage, start);
    g_autofree char *absolute = project_absolute(project, count.name);
    g_autoptr(GString) lines = g_string_new(NULL);
    guint found[2] = {0};
    g_string_append_printf(text, "TN:\nSF:%s\n", g_strdelimit(absolute, "\r\n", ' '));
    bool is_hit = false;
    for (guint i = start; i < start + count.functions; i++) {
        const SourceFunction *function = function_at(coverage, i);
        g_autofree char *name = g_strdelimit(markup_line(function->symbol), ",", ';');
        int line = MAX(function->line, 1);
        g_string_append_printf(text, "FN:%d,%s\nFNDA:%d,%s\n", line, name, function->is_entered[0], name);
        is_hit |= function->is_entered[0];
        if (i + 1 < start + count.functions && MAX(function_at(coverage, i + 1)->line, 1) == line)
            continue;
        g_string_append_printf(lines, "DA:%d,%d\n", line, is_hit);
        found[is_hit]++;
        is_hit = false;
    }
    g_string_append_printf(text, "FNF:%u\nFNH:%u\n%sLF:%u\nLH:%u\nend_of_record\n", count.functions,
                           count.functions - count.uncovered, lines->str, found[false] + found[true],
                           found[true]);
}

static bool write_lcov(const Project *project, const Coverage *coverage, const char *path, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < coverage->functions->len; i += count_file(coverage, i).functions)
        if (!g_str_equal(function_at(coverage, i)->file, COVERAGE_NO_SOURCE))
            add_lcov_file(text, project, coverage, i);
    return g_file_set_contents(path, text->str, (gssize)text->len, error);
}

static int run(int count, char **arguments)
{
    g_autofree char *lcov = NULL;
    g_autofree char *description_file = NULL;
    gboolean gates = false;
    gboolean saves = false;
    gboolean as_json = false;
    const GOptionEntry options[] = {
        {"lcov", 0, 0, G_OPTION_ARG_FILENAME, &lcov, "Also write a tracefile for genhtml", "FILE"},
        {"gate", 0, 0, G_OPTION_ARG_NONE, &gates, "Fail if a set that the change touched has lost coverage",
         NULL},
        {"description", 0, 0, G_OPTION_ARG_FILENAME, &description_file,
         "The change's description, where the CI does not give it", "FILE"},
        {"save", 0, 0, G_OPTION_ARG_NONE, &saves, "Keep it as this commit's baseline, as on main in CI", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL},
        {0}};
    g_autoptr(Project) project = verb_start(&verb_coverage, options, &count, &arguments, 0, 0);
    if (!project)
        return EXIT_BAD_USAGE;
    g_autoptr(GError) error = NULL;
    g_autofree char *description =
        description_file ? text_file_read_lines(description_file, &error) : g_strdup("");
    g_autoptr(Selection) selection = error ? NULL : verb_select_from_store(project, &error);
    if (!selection)
        return verb_fail(error);
    g_autoptr(Coverage) coverage = coverage_find(selection);
    g_autoptr(GPtrArray) gate = g_ptr_array_new_with_free_func(g_free);
    bool passes = !gates || baselines_gate(selection, coverage, description, gate);
    if (lcov && !write_lcov(project, coverage, lcov, &error))
        return verb_fail(error);
    if (as_json)
        verb_print_json(json_coverage(coverage, gate, passes));
    else
        print_tables(coverage, project->settings);
    for (guint i = 0; !as_json && i < gate->len; i++)
        printf("%sgate: %s\n", i ? "" : "\n", (const char *)gate->pdata[i]);
    if (coverage->failed || coverage->stale || coverage->untraced)
        verb_say("this is not all of it: of the tests, %u failed, %u have yet to run, and %u cannot be traced",
                 coverage->failed, coverage->stale, coverage->untraced);
    g_auto(Origin) origin = origin_find(project);
    if ((saves || origin.where == WHERE_MAIN) && !coverage_save(coverage, project, origin.commit, &error))
        verb_say("%s", error->message);
    return passes && !(saves && error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Verb verb_coverage = {"coverage", "",
                            "Show the functions that no test enters, with no instrumented build.\nExit status "
                            "1 with --gate: coverage has fallen.",
                            run};
