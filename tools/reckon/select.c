#include "tools/reckon/report.h"

static void print_json(const Selection *selection, const GPtrArray *names)
{
    json_t *selected = json_array();
    json_t *skipped = json_array();
    EACH_POINTER (const char, name, names) {
        const Decision *decision = g_hash_table_lookup(selection->decisions, name);
        if (decision->reasons->len)
            json_array_append_new(
                selected, json_pack("{so so}", "id", report_text(name), "reasons", report_reasons(decision)));
        else
            json_array_append_new(skipped, report_text(name));
    }
    report_print(json_pack("{sb so so}", "everything", selection->doubts->len > 0, "selected", selected,
                           "skipped", skipped));
}

static int run(int count, char **arguments)
{
    bool as_json = false;
    g_autoptr(Selection) selection = report_select(&verb_select, &count, &arguments, 0, &as_json);
    if (!selection)
        return EXIT_BAD_USAGE;
    g_autoptr(GPtrArray) names = table_sorted_keys(selection->decisions);
    guint selected = 0;
    EACH_POINTER (const char, name, names) {
        const Decision *decision = g_hash_table_lookup(selection->decisions, name);
        selected += decision->reasons->len > 0;
        if (decision->reasons->len && !as_json)
            puts(name);
    }
    if (as_json)
        print_json(selection, names);

    EACH_POINTER (const char, doubt, selection->doubts)
        verb_say("run the whole suite: %s", doubt);
    if (selection->doubts->len)
        return EXIT_RUN_EVERYTHING;
    verb_say("%u of %u test%s must run%s", selected, names->len, plural(names->len),
             selected ? "; reckon explain ID says why" : "");
    return EXIT_SUCCESS;
}

const Verb verb_select = {"select", "",
                          "Print the tests that must run.\nExit status 0: the list is complete. 3: run the "
                          "whole suite. 2: bad usage.",
                          run};
