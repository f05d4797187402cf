#include "tools/reckon/common/verb.h"

#include <stdio.h>

static int run(int count, char **arguments)
{
    gboolean as_json = false;
    const GOptionEntry options[] = {{"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL}, {0}};
    g_autoptr(Project) project = verb_start(&verb_dials, options, &count, &arguments, 0, 0);
    if (!project)
        return EXIT_BAD_USAGE;
    g_autoptr(json_t) list = json_array();
    for (const Dial *dial = dial_table; dial->name; dial++) {
        double value = dial_get(&project->settings->dials, dial);
        json_array_append_new(list,
                              json_pack("{ss ss sf sf ss ss}", "section", dial->section, "name", dial->name,
                                        "value", value, "default", dial_get(&usual_dials, dial), "unit",
                                        dial->unit, "reason", dial->reason));
        if (!as_json && (dial == dial_table || !g_str_equal(dial[-1].section, dial->section)))
            printf("[%s]\n", dial->section);
        if (!as_json)
            printf("%-20s = %-7.10g ; %s: %s\n", dial->name, value, dial->unit, dial->reason);
    }
    if (as_json)
        verb_print_json(json_incref(list));
    return EXIT_SUCCESS;
}

const Verb verb_dials = {
    "dials", "",
    "List every tunable number, with its unit and reason.\nThe lines can go into reckon.ini as they are.", run};
