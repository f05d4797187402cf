#include "tools/reckon/report.h"

#include "selector/change_list.h"

Selection *report_select(const Verb *verb, int *count, char ***arguments, int operands, bool *as_json)
{
    g_autofree char *list = NULL;
    g_autofree char *base = NULL;
    g_autofree char *granularity = NULL;
    gboolean json = false;
    const GOptionEntry options[] = {
        {"changed", 0, 0, G_OPTION_ARG_FILENAME, &list,
         "Also count the paths in FILE as changed (- for standard input)", "FILE"},
        {"base", 0, 0, G_OPTION_ARG_FILENAME, &base, "Also count what git says has changed since REF", "REF"},
        {"granularity", 0, 0, G_OPTION_ARG_FILENAME, &granularity,
         "Compare by function (the default) or by module", "LEVEL"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print JSON", NULL},
        {0}};
    g_autoptr(Project) project = verb_start(verb, options, count, arguments, operands, operands);
    if (!project)
        return NULL;
    g_autoptr(GHashTable) changed = table_new(NULL);
    g_autoptr(GError) error = NULL;
    if (granularity && !word_in(granularity, "function module"))
        error_set(&error, ERROR_USAGE, "--granularity is \"%s\"; it takes function or module", granularity);
    else if (list && base)
        error_set(&error, ERROR_USAGE, "give --changed or --base, not both");
    else if (list)
        change_list_read(project, list, changed, &error);
    else if (base)
        change_list_since(project, base, changed, &error);
    if (error) {
        verb_say("%s", error->message);
        return NULL;
    }
    *as_json = json;
    return selection_make(project, &(SelectOptions){changed, !g_strcmp0(granularity, "module")});
}

json_t *report_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

json_t *report_reasons(const Decision *decision)
{
    json_t *reasons = json_array();
    EACH (const Reason, reason, decision->reasons)
        json_array_append_new(
            reasons, json_pack("{ss so}", "rule", reason->rule, "detail", report_text(reason->detail)));
    return reasons;
}

void report_print(json_t *document)
{
    json_dumpf(document, stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(document);
}
