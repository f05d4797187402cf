#include "lanes/manifest.h"

#include "core/base/statistics.h"

#define LONGEST_SECONDS 1e9
#define LATEST_TIME 1.6e10

/* Reads members, and keeps the first fault. */
typedef struct {
    const json_t *object;
    const char *bad_key;
} Fields;

static double number(Fields *fields, const char *key, double most)
{
    const json_t *value = json_object_get(fields->object, key);
    double found = json_number_value(value);
    bool is_sound = json_is_number(value) && found >= 0 && found <= most;
    fields->bad_key = fields->bad_key || is_sound ? fields->bad_key : key;
    return is_sound ? found : 0;
}

static const char *text_or_none(Fields *fields, const char *key)
{
    const json_t *value = json_object_get(fields->object, key);
    fields->bad_key = !fields->bad_key && value && !json_string_length(value) ? key : fields->bad_key;
    return json_string_value(value);
}

static bool refuse(const char *name, const char *place, const char *key, GError **error)
{
    return error_set(error, ERROR_DAMAGED, "%s: %s%s is missing or not valid; publish the manifest again", name,
                     place, key);
}

static bool read_tests(Manifest *manifest, const json_t *starts, const char *name, GError **error)
{
    const json_t *tests = json_object_get(manifest->document, "tests");
    g_autoptr(GArray) costs = numbers_new();
    if (!json_is_array(tests))
        return refuse(name, "", "tests", error);
    g_array_set_size(manifest->tests, (guint)json_array_size(tests));
    for (guint i = 0; i < manifest->tests->len; i++) {
        Fields fields = {json_array_get(tests, i), NULL};
        Candidate *test = &g_array_index(manifest->tests, Candidate, i);
        *test = (Candidate){text_or_none(&fields, "id"),
                            text_or_none(&fields, "program"),
                            text_or_none(&fields, "with"),
                            .cost = number(&fields, "cost_seconds", LONGEST_SECONDS) * manifest->pace,
                            .score = number(&fields, "score", LONGEST_SECONDS),
                            .flake_rate = number(&fields, "flake_rate", 1),
                            .last_run = number(&fields, "last_run", LATEST_TIME),
                            .is_mandatory = json_is_true(json_object_get(fields.object, "failed_last"))};
        if (!test->id || !g_hash_table_insert(manifest->by_id, (gpointer)test->id, test))
            fields.bad_key = "id";
        else if (test->program && !(g_str_has_prefix(test->id, test->program) &&
                                    g_str_has_prefix(test->id + strlen(test->program), CASE_SEPARATOR)))
            fields.bad_key = "program";
        Fields of_starts = {starts, NULL};
        test->start = test->program ? number(&of_starts, test->program, LONGEST_SECONDS) * manifest->pace : 0;
        if (fields.bad_key || of_starts.bad_key) {
            g_autofree char *place = g_strdup_printf("tests[%u].", i);
            return refuse(name, place, fields.bad_key ? fields.bad_key : "program", error);
        }
        if (test->program)
            g_ptr_array_add(lists_at(manifest->programs, test->program), test);
        numbers_add(costs, test->cost);
    }
    manifest->usual_cost = costs->len ? numbers_percentile(costs, 0.5) : manifest->dials.unknown_cost;
    return true;
}

static bool read_document(Manifest *manifest, const char *name, GError **error)
{
    Fields top = {manifest->document, NULL};
    double version = number(&top, "version", INT32_MAX);
    if (version > (double)MANIFEST_VERSION)
        return error_set(error, ERROR_NEWER,
                         "%s has format %g, and this reckon knows only up to %d; upgrade reckon", name, version,
                         MANIFEST_VERSION);
    manifest->time = (uint64_t)number(&top, "time", LATEST_TIME) * 1000000000U;
    manifest->seed = (uint64_t)number(&top, "seed", UINT32_MAX);
    if (top.bad_key || version != (double)MANIFEST_VERSION)
        return refuse(name, "", top.bad_key ? top.bad_key : "version", error);
    for (const Dial *dial = dial_table; dial->name; dial++) {
        const json_t *value = json_object_get(json_object_get(manifest->document, "dials"), dial->name);
        if (value && !(json_is_number(value) && dial_set(&manifest->dials, dial, json_number_value(value))))
            return refuse(name, "dials.", dial->name, error);
    }
    Fields calibration = {json_object_get(manifest->document, "calibration"), NULL};
    manifest->pace = number(&calibration, "pace", LONGEST_SECONDS);
    Fields shared = {json_object_get(calibration.object, "every_lane"), NULL};
    const char *id = NULL;
    const json_t *seconds = NULL;
    json_object_foreach((json_t *)shared.object, id, seconds)
    {
        manifest->every_lane += number(&shared, id, LONGEST_SECONDS) * manifest->pace;
        set_add(manifest->shared, id);
    }
    if (!(manifest->pace > 0) || shared.bad_key)
        return refuse(name, "calibration.", shared.bad_key ? "every_lane" : "pace", error);
    return read_tests(manifest, json_object_get(calibration.object, "starts"), name, error);
}

Manifest *manifest_parse(json_t *document, const char *name, GError **error)
{
    g_autoptr(Manifest) manifest = g_new(Manifest, 1);
    *manifest = (Manifest){document,
                           usual_dials,
                           .tests = g_array_new(false, true, sizeof(Candidate)),
                           .by_id = g_hash_table_new(g_str_hash, g_str_equal),
                           .programs = lists_new(),
                           .shared = table_new(NULL)};
    return read_document(manifest, name, error) ? g_steal_pointer(&manifest) : NULL;
}

void manifest_free(Manifest *manifest)
{
    json_decref(manifest->document);
    g_array_unref(manifest->tests);
    g_hash_table_unref(manifest->by_id);
    g_hash_table_unref(manifest->programs);
    g_hash_table_unref(manifest->shared);
    g_free(manifest);
}
