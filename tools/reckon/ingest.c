#include "core/base/git.h"
#include "core/base/moment.h"
#include "core/history/forget.h"
#include "core/history/origin.h"
#include "core/history/reports.h"
#include "core/store/store.h"
#include "tools/reckon/common/verb.h"

/* As the user gave them; each may be NULL. */
typedef struct {
    char *commit, *branch, *where, *at, *variant, *seed, *test;
} Given;

static void given_clear(Given *given)
{
    char *texts[] = {given->commit,  given->branch, given->where, given->at,
                     given->variant, given->seed,   given->test};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Given, given_clear)

static bool apply(const Project *project, const Given *given, Origin *origin, GError **error)
{
    if (given->commit) {
        char *full = git_commit(project->root, given->commit);
        g_free(origin->commit);
        origin->commit = full ? full : g_ascii_strdown(given->commit, -1);
    }
    if (given->variant) {
        g_free(origin->variant);
        origin->variant = g_strdup(given->variant);
    }
    origin->source = given->branch ? origin_hash(given->branch) : origin->source;
    origin->order = given->seed ? origin_hash(given->seed) : origin->order;
    bool is_known = !given->where;
    for (Where where = WHERE_LOCAL; given->where && where <= WHERE_MAIN; where++) {
        origin->where = g_ascii_strcasecmp(given->where, where_name(where)) ? origin->where : where;
        is_known |= !g_ascii_strcasecmp(given->where, where_name(where));
    }
    if (!is_known)
        return error_set(error, ERROR_USAGE, "--where is \"%s\"; it takes main, pr or local", given->where);
    return !given->at || moment_parse("--at", given->at, &origin->time, error);
}

/* What was only a default may differ when the same report is given again. */
static Digest key_of(const TestReport *report, const Given *given, const Origin *origin)
{
    Digest key =
        digest_mix_text(digest_mix_text(report->digest, origin->variant), given->commit ? origin->commit : "");
    key = digest_mix(key, (Digest){given->at ? origin->time : 0, given->branch ? origin->source : 0});
    key = digest_mix(key, (Digest){given->where ? origin->where + 1 : 0, origin_hash(given->seed)});
    return digest_mix_number(key, origin_hash(given->test));
}

/* A framework's report does not say which test its cases are in. From such a name to the one id that has it, or
 * "". */
static GHashTable *find_traced_cases(const Store *store)
{
    GHashTable *ids = table_new(g_free);
    EACH_ENTRY (test, const GPtrArray, traces, store->traces) {
        for (guint i = 0; traces->len && i < ((const Trace *)traces->pdata[0])->scopes->len; i++) {
            const Scope *scope = scope_at(((const Trace *)traces->pdata[0])->scopes, i);
            char *const forms[] = {g_strdup(scope->name),
                                   g_strconcat(path_base_name(test), CASE_SEPARATOR, scope->name, NULL)};
            for (size_t j = 0; j < G_N_ELEMENTS(forms); j++) {
                if (scope_is_case(scope) && !g_hash_table_contains(store->traces, forms[j]))
                    g_hash_table_replace(ids, forms[j],
                                         g_hash_table_contains(ids, forms[j])
                                             ? g_strdup("")
                                             : g_strconcat(test, CASE_SEPARATOR, scope->name, NULL));
                else
                    g_free(forms[j]);
            }
        }
    }
    return ids;
}

static bool ingest(Store *store, const char *path, const Given *given, Origin origin, GHashTable *cases,
                   guint *added, GError **error)
{
    TestReport report;
    bool is_read = test_report_read(path, &report, error);
    origin.order = !given->seed && origin_hash(report.seed) ? origin_hash(report.seed) : origin.order;
    Batch *batch = is_read ? history_add_batch(store->history, key_of(&report, given, &origin), &origin) : NULL;
    for (guint i = 0; batch && i < report.results->len; i++) {
        const Reported *result = &g_array_index(report.results, Reported, i);
        g_autofree char *named =
            given->test ? g_strconcat(given->test, CASE_SEPARATOR, result->id, NULL) : NULL;
        const char *id = named ? named : g_hash_table_lookup(cases, result->id);
        history_add_result(store->history, batch, id && *id ? id : result->id,
                           result->failed ? RESULT_FAILED : RESULT_PASSED, result->seconds);
    }
    *added += batch ? batch->results->len : 0;
    if (is_read && !batch)
        verb_say("%s is in the history already", path);
    test_report_clear(&report);
    return is_read;
}

static int run(int count, char **arguments)
{
    g_auto(Given) given = {0};
    const GOptionEntry options[] = {
        {"commit", 0, 0, G_OPTION_ARG_FILENAME, &given.commit, "What was tested; the working tree by default",
         "SHA"},
        {"branch", 0, 0, G_OPTION_ARG_FILENAME, &given.branch, "Its branch; the CI's, or you, by default",
         "NAME"},
        {"where", 0, 0, G_OPTION_ARG_FILENAME, &given.where,
         "main, pr or local; by the CI's variables by default", "PLACE"},
        {"at", 0, 0, G_OPTION_ARG_FILENAME, &given.at, "When it ran; now by default", "TIME"},
        {"variant", 0, 0, G_OPTION_ARG_FILENAME, &given.variant, "The build's configuration (or REC_VARIANT)",
         "NAME"},
        {"order-seed", 0, 0, G_OPTION_ARG_FILENAME, &given.seed,
         "By what the tests were shuffled (or REC_ORDER_SEED)", "SEED"},
        {"test", 0, 0, G_OPTION_ARG_FILENAME, &given.test, "The test whose cases the reports are of", "ID"},
        {0}};
    g_autoptr(Project) project = verb_start(&verb_ingest, options, &count, &arguments, 1, G_MAXINT);
    if (!project)
        return EXIT_BAD_USAGE;
    g_autoptr(GError) error = NULL;
    g_autoptr(World) world = world_new(project);
    g_auto(Origin) origin = origin_find(project);
    g_autoptr(Store) store =
        apply(project, &given, &origin, &error) ? store_open_to_write(world, &error) : NULL;
    if (!store)
        return verb_fail(error);
    g_autoptr(GHashTable) cases = find_traced_cases(store);
    guint added = 0;
    for (int i = 1; i < count; i++)
        if (!ingest(store, arguments[i], &given, origin, cases, &added, &error))
            return verb_fail(error);
    history_thin(store->history, &project->settings->dials, moment_now());
    if (!store_commit(store, world, &error))
        return verb_fail(error);
    verb_say("added %u result%s", added, plural(added));
    return EXIT_SUCCESS;
}

const Verb verb_ingest = {
    "ingest", "REPORT...",
    "Add the results in JUnit XML or CTRF reports to the history.\nIf one is malformed, nothing changes.", run};
