#include "core/history/ci.h"
#include "core/history/origin.h"
#include "reports/coverage.h"
#include "tools/reckon/common/launch.h"
#include "tools/reckon/common/verb.h"
#include "tools/reckon/live/lane.h"

#include <unistd.h>

static void lane_options_clear(LaneOptions *options)
{
    char *texts[] = {options->lane, options->budget, options->plan, options->manifest, options->summary};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LaneOptions, lane_options_clear)

/* Lanes leave this to the job that merges them. */
static void save_baseline(Project *project, const char *commit)
{
    g_autoptr(Selection) selection = verb_select_from_store(project, NULL);
    g_autoptr(Coverage) coverage = selection ? coverage_find(selection) : NULL;
    if (coverage)
        coverage_save(coverage, project, commit, NULL);
}

static int run(int count, char **arguments)
{
    g_autofree char *flag = NULL;
    g_autofree char *json = NULL;
    g_auto(LaneOptions) lane = {0};
    gboolean is_full = false;
    const GOptionEntry options[] = {
        {"mode", 0, 0, G_OPTION_ARG_FILENAME, &flag, "off, shadow (the default) or live; REC_MODE overrides it",
         "MODE"},
        {"full", 0, 0, G_OPTION_ARG_NONE, &is_full, "Skip nothing, as on a push to the default branch", NULL},
        {"json", 0, 0, G_OPTION_ARG_FILENAME, &json, "Write what was decided, the times and the misses to FILE",
         "FILE"},
        {"lane", 0, 0, G_OPTION_ARG_FILENAME, &lane.lane, "Run only this lane's share of the tests", "N/M"},
        {"plan", 0, 0, G_OPTION_ARG_FILENAME, &lane.plan, "Take the shares from what reckon plan -o wrote",
         "FILE"},
        {"manifest", 0, 0, G_OPTION_ARG_FILENAME, &lane.manifest, "Or from a manifest, or a folder of them",
         "FILE"},
        {"budget", 0, 0, G_OPTION_ARG_FILENAME, &lane.budget, "Defer to main what does not fit in so long",
         "SECONDS"},
        {"summary", 0, 0, G_OPTION_ARG_FILENAME, &lane.summary,
         "Append the lane's summary in Markdown (or GITHUB_STEP_SUMMARY)", "FILE"},
        {0}};
    g_autoptr(Project) project = verb_start(&verb_run, options, &count, &arguments, 1, G_MAXINT);
    if (!project)
        return EXIT_BAD_USAGE;
    Mode mode = project->settings->mode;
    const char *const choices[][2] = {{"--mode", flag}, {"REC_MODE", g_getenv("REC_MODE")}};
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
        if (choices[i][1] && *choices[i][1] && !mode_parse(choices[i][1], &mode)) {
            verb_say("%s is \"%s\"; it takes off, shadow or live", choices[i][0], choices[i][1]);
            return EXIT_BAD_USAGE;
        }
    }
    if (!lane.lane && (lane.plan || lane.manifest || lane.budget || lane.summary)) {
        verb_say("--plan, --manifest, --budget and --summary need --lane; --lane 1/1 is one job alone");
        return EXIT_BAD_USAGE;
    }
    if (mode == MODE_OFF)
        return launch_exec(arguments + 1, environ);
    is_full = is_full || ci_is_on_default_branch();
    g_auto(Origin) origin = origin_find(project);
    Pass pass = {project, arguments + 1, mode == MODE_LIVE && !is_full, is_full, json, .origin = origin};
    int status = lane.lane ? lane_run(pass, &lane) : pass_run(&pass, &(bool){false});
    if (is_full && !status && !lane.lane && project->settings->coverage_sets->len)
        save_baseline(project, origin.commit);
    return launch_end_as(status);
}

const Verb verb_run = {
    "run", "-- COMMAND...",
    "Run the tests, and skip those that nothing has affected.\nThe default mode, shadow, only says "
    "what live would skip. It exits as the command does.",
    run};
