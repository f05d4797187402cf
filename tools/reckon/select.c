#include "tools/reckon/common/formats.h"
#include "tools/reckon/common/query.h"

static void say_summary(GHashTable *decisions)
{
    guint tests = 0;
    guint cases = 0;
    guint all_cases = 0;
    EACH_ENTRY (name, const Decision, decision, decisions) {
        tests += decision_runs(decision);
        if (decision->cases && decision_runs(decision) && !decision->reasons->len) {
            cases += decision->running_cases;
            all_cases += g_hash_table_size(decision->cases);
        }
    }
    guint count = g_hash_table_size(decisions);
    g_autofree char *part =
        cases < all_cases ? g_strdup_printf(", less %u of their cases", all_cases - cases) : g_strdup("");
    verb_say("%u of %u test%s must run%s%s", tests, count, plural(count), part,
             tests ? "; reckon explain ID says why" : "");
}

static int run(int count, char **arguments)
{
    g_autofree char *format = NULL;
    GOptionEntry own = {
        "format", 0, 0, G_OPTION_ARG_FILENAME, &format, "Print what a runner takes: " FORMAT_NAMES, "NAME"};
    g_auto(Query) query = {0};
    if (!query_select(&query, &verb_select, own, &count, &arguments, 0))
        return EXIT_BAD_USAGE;
    if (format && (query.as_json || !word_in(format, FORMAT_NAMES))) {
        verb_say("--format takes one of " FORMAT_NAMES ", and does not go with --json");
        return EXIT_BAD_USAGE;
    }
    const Selection *selection = query.selection;
    if (format) {
        formats_print(selection, format);
    } else if (query.as_json) {
        verb_print_json(query_decisions(selection->decisions, selection->doubts->len));
    } else {
        g_autoptr(GHashTable) ids = query_ids(selection->decisions);
        g_autoptr(GPtrArray) sorted = table_sorted_keys(ids);
        EACH_POINTER (const char, id, sorted)
            if (decision_runs(g_hash_table_lookup(ids, id)))
                puts(id);
    }
    EACH_POINTER (const char, doubt, selection->doubts)
        verb_say("run the whole suite: %s", doubt);
    if (selection->doubts->len)
        return EXIT_RUN_EVERYTHING;
    say_summary(selection->decisions);
    return EXIT_SUCCESS;
}

const Verb verb_select = {"select", "",
                          "Print the tests that must run.\nExit status 0: the list is complete. 3: run the "
                          "whole suite. 2: bad usage.",
                          run};
