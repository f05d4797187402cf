#include "core/base/moment.h"
#include "core/history/aliases.h"
#include "core/history/origin.h"
#include "core/history/record.h"
#include "lanes/manifest.h"
#include "tools/reckon/common/verb.h"

static void suggest_aliases(const Project *project, History *history, uint64_t now)
{
    g_autoptr(GHashTable) records = records_of_project(project, history, origin_variant(), NULL, NULL);
    uint64_t span = (uint64_t)MIN(project->settings->dials.cost_days * (double)NANOSECONDS_A_DAY, (double)now);
    g_autoptr(GPtrArray) lines = records ? renames_suggest(records, now - MIN(span, now)) : g_ptr_array_new();
    EACH_POINTER (const char, line, lines)
        verb_say("if this is a rename, add it to " ALIASES_FILE ": %s", line);
}

static int run(int count, char **arguments)
{
    g_autofree char *output = NULL;
    g_autofree char *at = NULL;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "The file to write, or a folder to write it in",
         "FILE"},
        {"at", 0, 0, G_OPTION_ARG_FILENAME, &at, "Its time, by which ages count; now by default", "TIME"},
        {0}};
    g_autoptr(Project) project = verb_start(&verb_publish, options, &count, &arguments, 0, 0);
    if (project && !output)
        verb_say("give -o, as in: reckon publish -o manifest.json.gz");
    if (!project || !output)
        return EXIT_BAD_USAGE;
    g_autoptr(GError) error = NULL;
    uint64_t now = moment_now();
    if (at && !moment_parse("--at", at, &now, &error))
        return verb_fail(error);
    g_autoptr(Selection) selection = verb_select_from_store(project, &error);
    g_autoptr(Manifest) manifest = selection ? manifest_make(selection, now, &error) : NULL;
    g_autofree char *path = manifest ? manifest_write(manifest, output, &error) : NULL;
    if (!path)
        return verb_fail(error);
    verb_say("%s has %u test%s", path, manifest->tests->len, plural(manifest->tests->len));
    g_auto(GStrv) faults =
        json_strings(json_object_get(json_object_get(manifest->document, "health"), "faults"));
    for (char **fault = faults; *fault; fault++)
        verb_say("the model is unhealthy: %s", *fault);
    suggest_aliases(project, selection->store->history, now);
    return EXIT_SUCCESS;
}

const Verb verb_publish = {"publish", "",
                           "Write the manifest that lanes plan by: scores, costs and flake rates.", run};
