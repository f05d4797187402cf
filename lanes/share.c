#include "lanes/share.h"

#include "core/base/project.h"

enum { MOST_SEPARATORS = 16 }; /* in the id of a test that is split */

static GStrv ids_at(const json_t *object, const char *key)
{
    return json_strings(json_object_get(object, key));
}

/* Both a test's id and a case's name may hold the separator, so every start of the id may be its test. */
static void place(Share *share, GStrv ids, ResultKind kind, guint lane)
{
    for (char **id = ids; *id; id++) {
        g_hash_table_insert(share->places, g_strdup(*id), GUINT_TO_POINTER(kind + 1));
        const char *at = *id;
        for (int i = 0; i < MOST_SEPARATORS && (at = strstr(at, CASE_SEPARATOR)); i++, at++) {
            g_autofree char *test = g_strndup(*id, (gsize)(at - *id));
            if (kind == SHARE_OWN)
                set_add(share->started, test);
            if (!g_hash_table_lookup(share->homes, test))
                g_hash_table_insert(share->homes, g_steal_pointer(&test), GUINT_TO_POINTER(lane));
        }
    }
    g_strfreev(ids);
}

Share *share_new(guint number, guint count, const json_t *plan)
{
    Share *share = g_new(Share, 1);
    *share = (Share){number,          count,           table_new(NULL), table_new(NULL),
                     table_new(NULL), table_new(NULL), table_new(NULL), .pace = 1};
    const json_t *lanes = json_object_get(plan, "lanes");
    for (guint lane = 1; lane <= json_array_size(lanes); lane++)
        place(share, ids_at(json_array_get(lanes, lane - 1), "tests"),
              lane == number ? SHARE_OWN : RESULT_ELSEWHERE, lane);
    return share;
}

void share_add_choices(Share *share, const json_t *plan, guint lane)
{
    const json_t *own = json_array_get(json_object_get(plan, "lanes"), lane - 1);
    g_auto(GStrv) tests = ids_at(own, "tests");
    g_auto(GStrv) repeats = ids_at(own, "repeats");
    g_auto(GStrv) non_gating = ids_at(plan, "non_gating");
    place(share, ids_at(plan, "withheld"), RESULT_WITHHELD, 0);
    place(share, ids_at(plan, "deferred"), RESULT_DEFERRED, 0);
    place(share, ids_at(plan, "unschedulable"), RESULT_UNSCHEDULABLE, 0);
    for (char **id = repeats; *id; id++)
        set_add(share->repeated, *id);
    g_autoptr(GHashTable) own_tests = table_new(NULL);
    for (char **id = tests; *non_gating && *id; id++)
        set_add(own_tests, *id);
    for (char **id = non_gating; *id; id++)
        if (g_hash_table_contains(own_tests, *id))
            set_add(share->non_gating, *id);
    share->repeats = (guint)json_number_at(plan, "repeats");
    share->unschedulable = (guint)json_array_size(json_object_get(plan, "unschedulable"));
    share->budget = json_number_at(plan, "budget");
    share->pace = json_number_at(plan, "pace") > 0 ? json_number_at(plan, "pace") : 1;
    share->planned = json_number_at(own, "seconds");
}

void share_free(Share *share)
{
    GHashTable *tables[] = {share->places, share->homes, share->started, share->repeated, share->non_gating};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_free(share);
}

/* A lane that has no trace of a twin does not know the folder before its name. */
static ResultKind at_home(const Share *share, const char *test)
{
    guint home = GPOINTER_TO_UINT(g_hash_table_lookup(share->homes, test));
    home = home ? home : (guint)(digest_text(path_base_name(test)).low % share->count) + 1;
    return home == share->number ? SHARE_OWN : RESULT_ELSEWHERE;
}

static ResultKind share_of_id(const Share *share, const char *id, ResultKind otherwise)
{
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(share->places, id));
    if (share->only)
        return g_hash_table_contains(share->only, id) ? SHARE_OWN : RESULT_ELSEWHERE;
    if (g_hash_table_contains(share->non_gating, id))
        return RESULT_WITHHELD;
    return place ? (ResultKind)(place - 1) : otherwise;
}

static bool has_case_of(GHashTable *ids, const char *test)
{
    EACH_ENTRY (id, void, unused, ids)
        if (g_str_has_prefix(id, test) && g_str_has_prefix(id + strlen(test), CASE_SEPARATOR))
            return true;
    return false;
}

bool share_repeats_cases(const Share *share, const char *test)
{
    return has_case_of(share->repeated, test) || has_case_of(share->non_gating, test);
}

bool share_splits(const Share *share, const char *test)
{
    return g_hash_table_contains(share->homes, test) && !g_hash_table_contains(share->places, test);
}

ResultKind share_of_test(const Share *share, const char *test)
{
    if (!share_splits(share, test))
        return share_of_id(share, test, at_home(share, test));
    if (!share->only)
        return g_hash_table_contains(share->started, test) ? SHARE_OWN : at_home(share, test);
    return has_case_of(share->only, test) ? SHARE_OWN : RESULT_ELSEWHERE;
}

ResultKind share_of_case(const Share *share, const char *test, const char *name)
{
    g_autofree char *id = g_strconcat(test, CASE_SEPARATOR, name, NULL);
    return share_splits(share, test) ? share_of_id(share, id, at_home(share, test))
                                     : share_of_test(share, test);
}

bool share_repeats(const Share *share, const char *id)
{
    return g_hash_table_contains(share->repeated, id) || g_hash_table_contains(share->non_gating, id);
}

bool share_has_twin(const Share *share, const char *name)
{
    g_autofree char *ending = g_strconcat("/", name, NULL);
    EACH_ENTRY (id, void, unused, share->places)
        if (g_str_has_suffix(id, ending))
            return true;
    return false;
}
