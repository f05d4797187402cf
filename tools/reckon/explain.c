#include "core/store/fact_list.h"
#include "tools/reckon/common/changed_code.h"
#include "tools/reckon/common/past.h"
#include "tools/reckon/common/query.h"

/* The set of descriptions of a trace's facts: all of them, or only those about the project's files. */
static GHashTable *describe(const GPtrArray *facts, bool only_project_files)
{
    GHashTable *descriptions = table_new(NULL);
    g_autoptr(GHashTable) read = g_hash_table_new(NULL, NULL);
    EACH_POINTER (const Fact, fact, facts)
        if (fact->kind == FACT_CONTENT)
            g_hash_table_add(read, (gpointer)fact->subject);
    EACH_POINTER (const Fact, fact, facts) {
        bool is_absent = digest_same(fact->version, world_status_version(fact->kind, 0, 0));
        if (!fact_is_verified(fact))
            continue;
        if (!only_project_files || (fact_is_of_path(fact) && !g_path_is_absolute(fact->subject) && !is_absent &&
                                    fact->kind != FACT_KIND &&
                                    !(fact->kind == FACT_SIZE && g_hash_table_contains(read, fact->subject))))
            g_hash_table_add(descriptions, fact_describe(fact));
    }
    return descriptions;
}

static void print_facts(const GPtrArray *facts, const char *heading)
{
    g_autoptr(GHashTable) functions = lists_new();
    guint outside = 0;
    guint variables = 0;
    EACH_POINTER (const Fact, fact, facts) {
        if (fact_is_of_function(fact) || fact->kind == FACT_LOADED_BYTES)
            g_ptr_array_add(lists_at(functions, fact->subject), (gpointer)fact);
        outside += fact_is_of_path(fact) && g_path_is_absolute(fact->subject);
        variables += fact->kind == FACT_VARIABLE;
    }
    puts(heading);
    g_autoptr(GPtrArray) modules = table_sorted_keys(functions);
    EACH_POINTER (const char, module, modules) {
        GPtrArray *of_module = lists_at(functions, module);
        facts_sort(of_module);
        if (facts_find_kind(of_module, FACT_LOADED_BYTES))
            printf("  all of %s\n", module);
        else
            printf("  %u function%s of %s\n", of_module->len, plural(of_module->len), module);
    }
    g_autoptr(GHashTable) files = describe(facts, true);
    g_autoptr(GPtrArray) sorted = table_sorted_keys(files);
    EACH_POINTER (const char, file, sorted)
        printf("  %s\n", file);
    if (outside || variables)
        printf("  %u path%s outside the project and %u variable%s (--json lists everything)\n", outside,
               plural(outside), variables, plural(variables));
}

/* For a case, its own scope and those that it inherits, nearest first. For a whole test, all of them. */
static GArray *find_scopes(const Decision *decision)
{
    GArray *indexes = g_array_new(false, false, sizeof(uint32_t));
    const GArray *scopes = decision->trace ? decision->trace->scopes : NULL;
    for (uint32_t i = 0; scopes && i < scopes->len; i++)
        if (!decision->scope || decision->scope == scope_at(scopes, i))
            g_array_append_val(indexes, i);
    if (scopes)
        scopes_add_inherited(scopes, indexes);
    return indexes;
}

static GPtrArray *facts_of_scope(const Store *store, const Decision *decision, uint32_t index)
{
    g_assert(decision->trace);
    return fact_list_unpack(store->facts, scope_at(decision->trace->scopes, index)->packed_facts);
}

static GPtrArray *all_facts(const Store *store, const Decision *decision)
{
    GPtrArray *facts = decision->trace ? trace_facts(store, decision->trace) : g_ptr_array_new();
    g_autoptr(GArray) scopes = find_scopes(decision);
    EACH (const uint32_t, index, scopes) {
        g_ptr_array_extend_and_steal(facts, facts_of_scope(store, decision, *index));
        if (facts->len > 2 * facts_limit(store->facts))
            facts_sort(facts);
    }
    facts_sort(facts);
    return facts;
}

static void print_dependencies(const Store *store, const Decision *decision)
{
    enum { SCOPES_SHOWN = 8 };
    g_autoptr(GPtrArray) facts =
        decision->scope ? trace_facts(store, decision->trace) : all_facts(store, decision);
    g_autoptr(GArray) scopes = find_scopes(decision);
    for (guint i = 0; decision->scope && i < MIN(scopes->len, SCOPES_SHOWN); i++) {
        g_autoptr(GPtrArray) own = facts_of_scope(store, decision, g_array_index(scopes, uint32_t, i));
        g_autofree char *name =
            scope_describe(scope_at(decision->trace->scopes, g_array_index(scopes, uint32_t, i)));
        g_autofree char *heading =
            i ? g_strdup_printf("It inherits %s%s", name, own->len ? ":" : ".") : g_strdup("It depends on:");
        print_facts(own, heading);
    }
    if (decision->scope && scopes->len > SCOPES_SHOWN)
        printf("It inherits %u more scopes (--json lists them).\n", scopes->len - SCOPES_SHOWN);
    print_facts(facts,
                decision->scope ? "It inherits the start-up and shut-down of its program:" : "It depends on:");
}

static json_t *json_facts(const GPtrArray *facts)
{
    g_autoptr(GHashTable) descriptions = describe(facts, false);
    g_autoptr(GPtrArray) sorted = table_sorted_keys(descriptions);
    json_t *dependencies = json_array();
    EACH_POINTER (const char, description, sorted)
        json_array_append_new(dependencies, json_text(description));
    return dependencies;
}

static void print_json(const Store *store, const char *id, const Decision *decision, json_t *past)
{
    g_autoptr(GPtrArray) facts = all_facts(store, decision);
    g_autoptr(GArray) indexes = find_scopes(decision);
    json_t *scopes = json_array();
    for (guint i = 1; decision->scope && i < indexes->len; i++) {
        g_autoptr(GPtrArray) own = facts_of_scope(store, decision, g_array_index(indexes, uint32_t, i));
        g_autofree char *name =
            scope_describe(scope_at(decision->trace->scopes, g_array_index(indexes, uint32_t, i)));
        json_array_append_new(scopes,
                              json_pack("{so so}", "scope", json_text(name), "depends_on", json_facts(own)));
    }
    json_t *document =
        json_pack("{so sb so so so}", "id", json_text(id), "selected", decision_runs(decision), "reasons",
                  query_reasons(decision), "depends_on", json_facts(facts), "inherits", scopes);
    json_object_update(document, past);
    verb_print_json(document);
}

static void print_reasons(const Selection *selection, const char *id, const Decision *decision,
                          bool with_instructions)
{
    if (!decision_runs(decision))
        printf("%s is skipped: nothing that it depends on has changed since it passed.\n", id);
    else if (decision_runs_all(decision))
        printf("%s must run:\n", id);
    else
        printf("%u of the %u cases of %s must run:\n", decision->running_cases,
               g_hash_table_size(decision->cases), id);
    g_autoptr(Decision) summary = decision_summarise(decision);
    g_autoptr(GPtrArray) shared =
        decision->trace ? trace_facts(selection->store, decision->trace) : g_ptr_array_new();
    EACH (const Reason, reason, summary->reasons) {
        g_autofree char *place = changed_code_place(selection->world, reason->fact);
        printf("  %s  %s%s%s%s\n", reason->rule, reason->detail, place ? " (" : "", place ? place : "",
               place ? ")" : "");
        if (with_instructions)
            changed_code_print(selection->world, shared, reason->fact);
    }
}

/* A case of a test that runs as a whole has the test's reasons. Both names may hold the separator. */
static bool find_decision(GHashTable *decisions, const char *id, Decision *found)
{
    const Decision *test = g_hash_table_lookup(decisions, id);
    *found = test ? *test : (Decision){0};
    for (const char *at = id; !found->reasons && (at = strstr(at, CASE_SEPARATOR)); at++) {
        g_autofree char *name = g_strndup(id, (gsize)(at - id));
        const char *case_name = at + strlen(CASE_SEPARATOR);
        test = g_hash_table_lookup(decisions, name);
        const Decision *own =
            test && test->cases && !test->reasons->len ? g_hash_table_lookup(test->cases, case_name) : NULL;
        g_autoptr(GHashTable) cases =
            test && test->trace ? scopes_index_cases(test->trace->scopes) : table_new(NULL);
        guint index = GPOINTER_TO_UINT(g_hash_table_lookup(cases, case_name));
        if (own)
            *found = *own;
        else if (index && test && test->trace && test->reasons->len)
            *found = (Decision){test->reasons, test->trace, .scope = scope_at(test->trace->scopes, index - 1)};
    }
    return found->reasons;
}

static int say_unknown(const Selection *selection, const char *id)
{
    if (!selection->store) {
        verb_say("%s", (const char *)selection->doubts->pdata[0]);
        return EXIT_RUN_EVERYTHING;
    }
    g_autoptr(GPtrArray) names = table_sorted_keys(selection->decisions);
    g_autofree char *near = NULL;
    EACH_POINTER (const char, name, names) {
        const Decision *decision = g_hash_table_lookup(selection->decisions, name);
        near = !near && strstr(name, path_base_name(id)) ? g_strdup(name) : near;
        if (!near && decision->cases && g_hash_table_contains(decision->cases, id))
            near = g_strconcat(name, CASE_SEPARATOR, id, NULL);
    }
    verb_say("no test has the id \"%s\"; %s%s", id,
             near ? "the nearest is " : "reckon select --json lists the ids", near ? near : "");
    return EXIT_BAD_USAGE;
}

static int run(int count, char **arguments)
{
    gboolean with_instructions = false;
    GOptionEntry own = {"instructions",
                        0,
                        0,
                        G_OPTION_ARG_NONE,
                        &with_instructions,
                        "Show each changed function's instructions, before and after",
                        NULL};
    g_auto(Query) query = {0};
    if (!query_select(&query, &verb_explain, own, &count, &arguments, 1))
        return EXIT_BAD_USAGE;
    const char *id = arguments[1];
    Decision decision;
    g_autoptr(json_t) past = past_find(query.project, query.selection->store, id);
    g_autoptr(Decision) untraced = decision_new();
    decision_add(untraced, "R1", "it has no trace");
    if (!find_decision(query.selection->decisions, id, &decision) && !json_object_size(past))
        return say_unknown(query.selection, id);
    decision = decision.reasons ? decision : *untraced;
    if (query.as_json) {
        print_json(query.selection->store, id, &decision, past);
        return EXIT_SUCCESS;
    }
    print_reasons(query.selection, id, &decision, with_instructions);
    if (decision.trace)
        print_dependencies(query.selection->store, &decision);
    past_print(past);
    return EXIT_SUCCESS;
}

const Verb verb_explain = {"explain", "ID",
                           "Say why a test or a case runs or is skipped, and what it depends on.", run};
