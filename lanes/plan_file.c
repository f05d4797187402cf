/* A plan as JSON. docs/lanes.md describes it. */
#include "core/base/text_file.h"
#include "lanes/plan.h"

static json_t *json_ids(const GPtrArray *candidates)
{
    json_t *ids = json_array();
    EACH_POINTER (const Candidate, candidate, candidates)
        json_array_append_new(ids, json_text(candidate->id));
    return ids;
}

/* Of all that says where a test runs. Lanes whose copies differed in that could each leave a test to the other.
 */
static json_t *checksum_of(const json_t *plan)
{
    static const char *const keys[] = {"full", "withheld", "non_gating", "deferred", "unschedulable"};
    g_autoptr(json_t) parts = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        json_array_append(parts, json_object_get(plan, keys[i]));
    const json_t *lanes = json_object_get(plan, "lanes");
    for (size_t i = 0; i < json_array_size(lanes); i++)
        json_array_append(parts, json_object_get(json_array_get(lanes, i), "tests"));
    g_autofree char *text = json_dumps(parts, JSON_COMPACT);
    return json_sprintf("%016lx", digest_text(text).low);
}

json_t *plan_json(const Plan *plan, const Manifest *manifest)
{
    const PlanOptions *options = &plan->options;
    json_t *lanes = json_array();
    EACH_POINTER (const Lane, lane, plan->lanes)
        json_array_append_new(
            lanes, json_pack("{so sf sf so}", "tests", json_ids(lane->tests), "seconds", lane->seconds,
                             "overrun", options->budget > 0 ? MAX(lane->seconds - options->budget, 0) : 0,
                             "repeats", json_ids(lane->repeats)));
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    g_autoptr(GPtrArray) shared = table_sorted_keys(manifest->shared);
    json_t *document = json_pack(
        "{si sb sf sf si so so so so so so so}", "version", PLAN_VERSION, "full", options->is_full, "budget",
        options->budget, "pace", manifest->pace, "repeats", (int)manifest->dials.repeats, "lanes", lanes,
        "every_lane", json_texts(shared), "withheld", json_ids(options->is_full ? none : plan->withheld),
        "non_gating", json_ids(options->is_full ? plan->withheld : none), "deferred", json_ids(plan->deferred),
        "unschedulable", json_ids(plan->unschedulable), "lanes_needed",
        plan->lanes_needed ? json_integer(plan->lanes_needed) : json_null());
    json_object_set_new(document, "checksum", checksum_of(document));
    return document;
}

static bool holds_ids(const json_t *object, const char *key)
{
    const json_t *list = json_object_get(object, key);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!json_is_string(json_array_get(list, i)))
            return false;
    return json_is_array(list);
}

/* The name of the first member that is not as it should be, or NULL. The caller frees it. */
static char *find_fault(const json_t *plan)
{
    static const char *const lists[] = {"withheld", "non_gating", "deferred", "unschedulable"};
    const json_t *lanes = json_object_get(plan, "lanes");
    Dials dials;
    if (json_integer_value(json_object_get(plan, "version")) != PLAN_VERSION)
        return g_strdup("version");
    if (!dial_set(&dials, dial_named("dials", "repeats"), json_number_at(plan, "repeats")))
        return g_strdup("repeats");
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        if (!holds_ids(plan, lists[i]))
            return g_strdup(lists[i]);
    for (size_t i = 0; i < json_array_size(lanes); i++)
        if (!holds_ids(json_array_get(lanes, i), "tests") || !holds_ids(json_array_get(lanes, i), "repeats"))
            return g_strdup_printf("lanes[%zu]", i);
    if (!json_array_size(lanes) || json_array_size(lanes) > MOST_LANES)
        return g_strdup("lanes");
    const json_t *given = json_object_get(plan, "checksum");
    g_autoptr(json_t) checksum = checksum_of(plan);
    return given && !json_equal(given, checksum) ? g_strdup("checksum") : NULL;
}

json_t *plan_read(const char *path, GError **error)
{
    g_autoptr(GString) text = text_file_read(path, error);
    g_autoptr(json_t) plan = text ? json_parse(path, text, JSON_REJECT_DUPLICATES, ERROR_USAGE, error) : NULL;
    g_autofree char *fault = plan ? find_fault(plan) : NULL;
    if (fault)
        error_set(error, ERROR_USAGE,
                  "%s: %s is missing or not valid; write the plan with this reckon's plan -o", path, fault);
    return fault ? NULL : g_steal_pointer(&plan);
}
