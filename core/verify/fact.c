#include "core/verify/fact.h"

#include "core/image/demangle.h"

struct Facts {
    GPtrArray *by_id; /* NULL where there is none */
    GHashTable *set;  /* filled on first need: select only reads facts */
    GStringChunk *texts;
    guint count;
};

typedef struct {
    Fact fact;
    guint rank; /* how many have lower ids */
} Kept;

static guint hash_fact(gconstpointer pointer)
{
    const Fact *fact = pointer;
    return (guint)fact->version.low ^ g_direct_hash(fact->subject) * 31 ^ g_str_hash(fact->name) ^ fact->kind;
}

static gboolean equal_facts(gconstpointer left_fact, gconstpointer right_fact)
{
    const Fact *left = left_fact;
    const Fact *right = right_fact;
    return left->kind == right->kind && left->subject == right->subject &&
           left->version.low == right->version.low && left->version.high == right->version.high &&
           g_str_equal(left->name, right->name);
}

Facts *facts_new(void)
{
    Facts *facts = g_new0(Facts, 1);
    facts->by_id = g_ptr_array_new_with_free_func(g_free);
    facts->texts = g_string_chunk_new(1 << 16);
    g_ptr_array_add(facts->by_id, NULL);
    return facts;
}

void facts_free(Facts *facts)
{
    g_clear_pointer(&facts->set, g_hash_table_unref);
    g_ptr_array_unref(facts->by_id);
    g_string_chunk_free(facts->texts);
    g_free(facts);
}

void facts_restore(Facts *facts, Fact fact)
{
    fact.subject = g_string_chunk_insert_const(facts->texts, fact.subject);
    fact.name = *fact.name ? g_string_chunk_insert(facts->texts, fact.name) : "";
    Kept *copy = g_new(Kept, 1);
    *copy = (Kept){fact, facts->count++};
    g_ptr_array_set_size(facts->by_id, (gint)fact.id);
    g_ptr_array_add(facts->by_id, copy);
    if (facts->set)
        g_hash_table_add(facts->set, copy);
}

const Fact *facts_get(Facts *facts, FactKind kind, const char *subject, const char *name, Digest version)
{
    if (!facts->set) {
        facts->set = g_hash_table_new(hash_fact, equal_facts);
        for (guint id = 0; id < facts->by_id->len; id++)
            if (facts->by_id->pdata[id])
                g_hash_table_add(facts->set, facts->by_id->pdata[id]);
    }
    Fact wanted = {facts->by_id->len, kind, g_string_chunk_insert_const(facts->texts, subject), name, version};
    const Fact *known = g_hash_table_lookup(facts->set, &wanted);
    if (!known)
        facts_restore(facts, wanted);
    return known ? known : facts_by_id(facts, wanted.id);
}

const Fact *facts_by_id(const Facts *facts, uint64_t id)
{
    return id < facts->by_id->len ? facts->by_id->pdata[id] : NULL;
}

bool facts_has_all(const Facts *facts, uint64_t first, uint64_t last)
{
    const Kept *low = (const Kept *)facts_by_id(facts, first);
    const Kept *high = (const Kept *)facts_by_id(facts, last);
    return low && high && first <= last && high->rank - low->rank == last - first;
}

void facts_append_range(const Facts *facts, uint64_t first, uint64_t last, GPtrArray *list)
{
    guint count = (guint)(last - first + 1);
    memcpy(list->pdata + list->len, facts->by_id->pdata + first, count * sizeof *list->pdata);
    list->len += count;
}

guint facts_count(const Facts *facts)
{
    return facts->count;
}

uint32_t facts_limit(const Facts *facts)
{
    return facts->by_id->len;
}

static int compare_ids(gconstpointer left, gconstpointer right)
{
    return COMPARE((*(const Fact *const *)left)->id, (*(const Fact *const *)right)->id);
}

/* A list with one id in so many is sorted faster by putting each fact in its place. */
enum { DENSE = 64 };

static void sort_by_place(GPtrArray *list, uint32_t highest)
{
    g_autofree gpointer *places = g_new0(gpointer, highest + 1);
    EACH_POINTER (Fact, fact, list)
        places[fact->id] = fact;
    guint count = 0;
    for (uint32_t id = 0; id <= highest; id++)
        if (places[id])
            list->pdata[count++] = places[id];
    g_ptr_array_set_size(list, (gint)count);
}

void facts_sort(GPtrArray *list)
{
    uint32_t highest = 0;
    EACH_POINTER (const Fact, fact, list)
        highest = MAX(highest, fact->id);
    if (list->len > highest / DENSE) {
        sort_by_place(list, highest);
        return;
    }
    g_ptr_array_sort(list, compare_ids);
    guint count = 0;
    for (guint i = 0; i < list->len; i++)
        if (!count || list->pdata[i] != list->pdata[count - 1])
            list->pdata[count++] = list->pdata[i];
    g_ptr_array_set_size(list, (gint)count);
}

const Fact *facts_find_kind(const GPtrArray *list, FactKind kind)
{
    EACH_POINTER (const Fact, fact, list)
        if (fact->kind == kind)
            return fact;
    return NULL;
}

const char *fact_rule(const Fact *fact)
{
    if (fact->kind == FACT_UNPROBED)
        return "R6";
    if (fact->kind == FACT_FINGERPRINT)
        return "R5";
    return fact->kind <= FACT_BINDINGS ? "R2" : "R3";
}

char *fact_describe(const Fact *fact)
{
    const char *subject = fact->subject;
    g_autofree char *name = demangle_name(fact->name);
    switch (fact->kind) {
    case FACT_MODULE:
    case FACT_LOADED_BYTES:
        return g_strdup_printf("module %s", subject);
    case FACT_MODULE_WIDE:
        return g_strdup_printf("start-up data of %s (constructors, libraries, thread-locals)", subject);
    case FACT_FUNCTION:
    case FACT_FUNCTION_WITHOUT_LINES:
    case FACT_LISTER:
        return g_strdup_printf("function %s in %s", name, subject);
    case FACT_LISTED:
        return g_strdup_printf("what %.*s in %s does besides adding cases", (int)strcspn(name, "\n"), name,
                               subject);
    case FACT_ENTRY:
        return g_strdup_printf("the entry for %s in the cases of %s", fact->name, subject);
    case FACT_UNPROBED:
        return g_strdup_printf("unprobed function %s in %s", name, subject);
    case FACT_WATCHED:
        return g_strdup_printf("nearby data %s in %s", *fact->name == '#' ? "without a name" : name, subject);
    case FACT_EXPORT:
        return g_strdup_printf("exported symbol %s of %s", name, subject);
    case FACT_REGISTRARS:
        return g_strdup_printf("what the static initializers of %s do besides registering cases", subject);
    case FACT_BINDINGS:
        return g_strdup_printf("binding of symbols among the libraries of %.*s", (int)strcspn(subject, "\n"),
                               subject);
    case FACT_SIZE:
    case FACT_KIND:
        return g_strdup_printf("path %s", subject);
    case FACT_LEFT:
        return g_strdup_printf("its output %s", subject);
    case FACT_LINK:
        return g_strdup_printf("link %s", subject);
    case FACT_LISTING:
        return g_strdup_printf("listing of %s", subject);
    case FACT_MENTIONED:
        return g_strdup_printf("a variable named in %s", subject);
    case FACT_VARIABLE:
        return g_strdup_printf("variable %s", subject);
    case FACT_ENVIRONMENT:
        return g_strdup("the whole environment");
    case FACT_CPU:
        return g_strdup("the CPU's feature set");
    case FACT_FINGERPRINT:
        return g_strdup("the fingerprint");
    default:
        return g_strdup_printf("file %s", subject);
    }
}

static guint hash_thing(gconstpointer pointer)
{
    const Fact *fact = pointer;
    return g_direct_hash(fact->subject) ^ g_str_hash(fact->name);
}

static gboolean is_same_thing(gconstpointer left_fact, gconstpointer right_fact)
{
    const Fact *left = left_fact;
    const Fact *right = right_fact;
    return left->kind == right->kind && left->subject == right->subject && g_str_equal(left->name, right->name);
}

bool facts_contradict(GHashTable *things, const GPtrArray *facts)
{
    EACH_POINTER (const Fact, fact, facts) {
        const Fact *other =
            fact->kind == FACT_MODULE || !fact_is_verified(fact) ? NULL : g_hash_table_lookup(things, fact);
        if (other && other != fact)
            return true;
    }
    return false;
}

GHashTable *facts_index_things(const GPtrArray *facts)
{
    GHashTable *things = g_hash_table_new(hash_thing, is_same_thing);
    EACH_POINTER (Fact, fact, facts)
        g_hash_table_add(things, fact);
    return things;
}

const Framework *fact_framework(const Fact *program)
{
    g_autofree char *name = program ? g_strndup(program->name, strcspn(program->name, "\n")) : NULL;
    return name ? framework_named(name) : NULL;
}
