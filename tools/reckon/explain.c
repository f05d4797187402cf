#include "tools/reckon/report.h"

static bool is_function(const Fact *fact)
{
    return fact->kind == FACT_FUNCTION || fact->kind == FACT_FUNCTION_WITHOUT_LINES ||
           fact->kind == FACT_UNPROBED;
}

/* The set of descriptions of a trace's facts: all of them, or only those about the project's files. */
static GHashTable *describe(const GPtrArray *facts, bool only_project_files)
{
    GHashTable *descriptions = table_new(NULL);
    EACH_POINTER (const Fact, fact, facts) {
        bool is_absent = digest_same(fact->version, world_status_version(fact->kind, 0, 0));
        if (!only_project_files || (fact_is_of_path(fact) && !g_path_is_absolute(fact->subject) && !is_absent &&
                                    fact->kind != FACT_KIND))
            g_hash_table_add(descriptions, fact_describe(fact));
    }
    return descriptions;
}

static void print_dependencies(const GPtrArray *facts)
{
    g_autoptr(GHashTable) functions = lists_new();
    guint outside = 0;
    guint variables = 0;
    EACH_POINTER (const Fact, fact, facts) {
        GPtrArray *of_module = fact_is_of_module(fact) ? lists_at(functions, fact->subject) : NULL;
        if (is_function(fact))
            g_ptr_array_add(of_module, (gpointer)fact);
        outside += fact_is_of_path(fact) && g_path_is_absolute(fact->subject);
        variables += fact->kind == FACT_VARIABLE;
    }
    puts("It depends on:");
    g_autoptr(GPtrArray) modules = table_sorted_keys(functions);
    EACH_POINTER (const char, module, modules) {
        guint count = lists_at(functions, module)->len;
        if (count)
            printf("  %u function%s of %s\n", count, plural(count), module);
        else
            printf("  all of %s\n", module);
    }
    g_autoptr(GHashTable) files = describe(facts, true);
    g_autoptr(GPtrArray) sorted = table_sorted_keys(files);
    EACH_POINTER (const char, file, sorted)
        printf("  %s\n", file);
    printf("  %u path%s outside the project and %u variable%s (--json lists everything)\n", outside,
           plural(outside), variables, plural(variables));
}

static void print_json(const char *name, const Decision *decision, const GPtrArray *facts)
{
    g_autoptr(GHashTable) descriptions = describe(facts, false);
    g_autoptr(GPtrArray) sorted = table_sorted_keys(descriptions);
    json_t *dependencies = json_array();
    EACH_POINTER (const char, description, sorted)
        json_array_append_new(dependencies, report_text(description));
    report_print(json_pack("{so sb so so}", "id", report_text(name), "selected", decision->reasons->len > 0,
                           "reasons", report_reasons(decision), "depends_on", dependencies));
}

static int say_unknown(const Selection *selection, const char *name)
{
    if (!selection->store) {
        verb_say("%s", (const char *)selection->doubts->pdata[0]);
        return EXIT_RUN_EVERYTHING;
    }
    g_autoptr(GPtrArray) names = table_sorted_keys(selection->decisions);
    const char *near = NULL;
    EACH_POINTER (const char, other, names)
        near = !near && strstr(other, path_base_name(name)) ? other : near;
    verb_say("no test has the id \"%s\"; %s%s", name,
             near ? "the nearest is " : "reckon select --json lists the ids", near ? near : "");
    return EXIT_BAD_USAGE;
}

static int run(int count, char **arguments)
{
    bool as_json = false;
    g_autoptr(Selection) selection = report_select(&verb_explain, &count, &arguments, 1, &as_json);
    if (!selection)
        return EXIT_BAD_USAGE;
    const char *name = arguments[1];
    const Decision *decision = g_hash_table_lookup(selection->decisions, name);
    if (!decision)
        return say_unknown(selection, name);
    g_autoptr(GPtrArray) facts =
        decision->trace ? trace_facts(selection->store, decision->trace) : g_ptr_array_new();
    if (as_json) {
        print_json(name, decision, facts);
        return EXIT_SUCCESS;
    }
    printf(decision->reasons->len ? "%s must run:\n"
                                  : "%s is skipped: nothing that it depends on has changed since it passed.\n",
           name);
    EACH (const Reason, reason, decision->reasons)
        printf("  %s  %s\n", reason->rule, reason->detail);
    if (facts->len)
        print_dependencies(facts);
    return EXIT_SUCCESS;
}

const Verb verb_explain = {"explain", "ID", "Say why a test runs or is skipped, and what it depends on.", run};
