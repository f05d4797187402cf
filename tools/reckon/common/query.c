#include "tools/reckon/common/query.h"

#include "selector/change_list.h"

bool query_select(Query *query, const Verb *verb, GOptionEntry own, int *count, char ***arguments, int operands)
{
    g_autofree char *list = NULL;
    g_autofree char *base = NULL;
    g_autofree char *granularity = NULL;

    const GOptionEntry options[] = {
        {"changed", 0, 0, G_OPTION_ARG_FILENAME, &list,
         "Also count the paths in FILE as changed (- for standard input)", "FILE"},
        {"base", 0, 0, G_OPTION_ARG_FILENAME, &base, "Also count what git says has changed since REF", "REF"},
        {"granularity", 0, 0, G_OPTION_ARG_FILENAME, &granularity,
         "Compare by function (the default) or by module", "LEVEL"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &query->as_json, "Print JSON", NULL},
        own,
        {0}};
    Project *project = query->project = verb_start(verb, options, count, arguments, operands, operands);
    if (!project)
        return false;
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
        return false;
    }
    query->selection = selection_make(project, &(SelectOptions){changed, !g_strcmp0(granularity, "module")});
    return true;
}

void query_clear(Query *query)
{
    g_clear_pointer(&query->selection, selection_free);
    project_free(query->project);
}

json_t *query_reasons(const Decision *decision)
{
    g_autoptr(Decision) summary = decision_summarise(decision);
    json_t *reasons = json_array();
    EACH (const Reason, reason, summary->reasons)
        json_array_append_new(reasons,
                              json_pack("{ss so}", "rule", reason->rule, "detail", json_text(reason->detail)));
    return reasons;
}

GHashTable *query_ids(GHashTable *decisions)
{
    GHashTable *ids = table_new(NULL);
    EACH_ENTRY (name, Decision, decision, decisions) {
        if (decision_runs_all(decision) || !decision_runs(decision))
            g_hash_table_insert(ids, g_strdup(name), decision);
        else
            EACH_ENTRY (case_name, Decision, of_case, decision->cases)
                g_hash_table_insert(ids, g_strconcat(name, CASE_SEPARATOR, case_name, NULL), of_case);
    }
    return ids;
}

json_t *query_decisions(GHashTable *decisions, bool runs_everything)
{
    json_t *selected = json_array();
    json_t *skipped = json_array();
    g_autoptr(GHashTable) ids = query_ids(decisions);
    g_autoptr(GPtrArray) sorted = table_sorted_keys(ids);
    EACH_POINTER (const char, id, sorted) {
        const Decision *decision = g_hash_table_lookup(ids, id);
        if (decision_runs(decision))
            json_array_append_new(
                selected, json_pack("{so so}", "id", json_text(id), "reasons", query_reasons(decision)));
        else
            json_array_append_new(skipped, json_text(id));
    }
    return json_pack("{sb so so}", "everything", runs_everything, "selected", selected, "skipped", skipped);
}
