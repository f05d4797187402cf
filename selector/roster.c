#include "selector/roster.h"

#include "core/framework/listing.h"
#include "core/image/case_tables.h"
#include "core/store/fact_list.h"
#include "core/verify/listed_cases.h"
#include "core/verify/modules.h"

#define NO_LIST "its list of cases may have changed, and the program does not give it"
#define TWINS "two of its cases have one name"

const GPtrArray *roster_ask(const Rules *rules, const Fact *program)
{
    Project *project = rules->world->project;
    gpointer names = NULL;
    if (g_hash_table_lookup_extended(rules->listings, program, NULL, &names))
        return names;
    g_auto(GStrv) parts = g_strsplit(program->name, "\n", -1);
    const Framework *framework = g_strv_length(parts) >= 2 ? framework_named(parts[0]) : NULL;
    g_autofree char *path = path_resolve(program->subject, project->root);
    g_autofree char *folder = framework ? path_resolve(parts[1], project->root) : NULL;
    /* A store from elsewhere may name any program. */
    if (framework && project_contains(project, path) &&
        modules_use_framework(rules->world, program->subject, framework))
        names = listing_ask(framework, path, project_contains(project, folder) ? folder : project->root,
                            (const char *const *)parts + 2);
    g_hash_table_insert(rules->listings, (gpointer)program, names);
    return names;
}

static bool list_may_have_changed(const Rules *rules, const GPtrArray *facts)
{
    EACH_POINTER (const Fact, fact, facts)
        if (fact->kind == FACT_CASE_LIST && verifier_is_rebuilt(rules->verifier, facts, fact->subject) &&
            !verifier_holds(rules->verifier, fact))
            return true;
    return false;
}

/* As with gtest_discover_tests(). */
static bool is_told_its_only_case(const Fact *program, GHashTable *known)
{
    EACH_ENTRY (name, void, unused, known) {
        g_autofree char *only_it = g_strconcat("=", name, "\n", NULL);
        g_autofree char *filters = g_strconcat(program->name, "\n", NULL);
        return g_hash_table_size(known) == 1 && strstr(filters, only_it);
    }
    return false;
}

static bool leaves_something(const Store *store, const Scope *scope)
{
    g_autoptr(GPtrArray) facts = fact_list_unpack(store->facts, scope->packed_facts);
    return facts_find_kind(facts, FACT_LEAVES) || facts_find_kind(facts, FACT_READS_HEAP);
}

/* Equal for two orders in which each of these cases comes after the same ones that leave something. */
static Digest hash_order(const char *order, GHashTable *cases, GHashTable *leavers)
{
    g_auto(GStrv) names = g_strsplit(order, "\n", -1);
    Digest before = digest_text("order");
    Digest sum = before;
    for (char **name = names; *name; name++) {
        if (!g_hash_table_contains(cases, *name))
            continue;
        Digest own = digest_mix_text(before, *name);
        sum = digest_add(sum, own);
        before = g_hash_table_contains(leavers, *name) ? own : before;
    }
    return sum;
}

static bool order_matters(const Roster *roster, const Store *store, const Trace *trace, const Fact *old)
{
    if (old && g_str_equal(old->name, roster->order))
        return false;
    g_autoptr(GHashTable) kept = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) leavers = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const Scope, scope, trace->scopes) {
        if (!scope_is_case(scope) || !g_hash_table_contains(roster->names, scope->name))
            continue;
        g_hash_table_add(kept, scope->name);
        if (leaves_something(store, scope))
            g_hash_table_add(leavers, scope->name);
    }
    return g_hash_table_size(leavers) && g_hash_table_size(kept) > 1 &&
           !(old &&
             digest_same(hash_order(old->name, kept, leavers), hash_order(roster->order, kept, leavers)));
}

static void take_listing(Roster *roster, const GPtrArray *listed, GHashTable *known)
{
    bool has_known = false;
    for (guint i = 0; listed && i < listed->len; i++) {
        has_known |= g_hash_table_contains(known, listed->pdata[i]);
        roster->doubt = set_add(roster->names, listed->pdata[i]) ? roster->doubt : TWINS;
    }
    roster->doubt = has_known ? roster->doubt : NO_LIST;
    roster->order = listed ? lines_join(listed) : NULL;
}

static void index_entries(const GPtrArray *facts, GHashTable *entries)
{
    EACH_POINTER (Fact, fact, facts)
        if (fact->kind == FACT_ENTRY)
            g_hash_table_insert(entries, (gpointer)fact->name, fact);
}

/* `old` has the trace's FACT_ENTRYs. One that is of no known case was ignored or filtered out. */
static void list_table(Roster *roster, const Rules *rules, const char *subject, GHashTable *old,
                       GHashTable *known, GPtrArray *listed)
{
    const Image *image = module_image(rules->world, modules_get(rules->world, subject));
    if (!image || !image->case_tables)
        return;
    EACH_POINTER (const TableEntry, entry, image->case_tables->entries) {
        const Fact *was = g_hash_table_lookup(old, entry->name);
        if (!was || g_hash_table_contains(known, entry->name))
            g_ptr_array_add(listed, g_strdup(entry->name));
        if (!was || !digest_same(was->version, entry->version))
            EACH (const uint32_t, atom, entry->leads_to)
                g_array_append_val(roster->additions, ((Addition){subject, *atom}));
    }
}

static void take_tables(Roster *roster, const Rules *rules, const Trace *trace, const GPtrArray *facts,
                        GHashTable *known)
{
    g_autoptr(GHashTable) old = g_hash_table_new(g_str_hash, g_str_equal);
    index_entries(facts, old);
    EACH (const Scope, scope, trace->scopes) {
        g_autoptr(GPtrArray) own = fact_list_unpack(rules->store->facts, scope->packed_facts);
        if (scope_is_case(scope))
            index_entries(own, old);
    }
    g_autoptr(GPtrArray) listed = g_ptr_array_new_with_free_func(g_free);
    EACH_POINTER (const Fact, fact, facts)
        if (fact->kind == FACT_CASE_LIST)
            list_table(roster, rules, fact->subject, old, known, listed);
    take_listing(roster, listed, known);
    EACH_ENTRY (name, void, unused, known)
        if (!g_hash_table_contains(old, name)) /* it comes from no table, or has not run yet */
            set_add(roster->names, name);
}

static void take_additions(Roster *roster, const Rules *rules, const Fact *fact)
{
    Image *image = module_image(rules->world, modules_get(rules->world, fact->subject));
    g_autoptr(Lister) lister =
        image ? listed_cases_find_new(image, fact->name, rules->world->project->settings) : NULL;
    if (!lister) {
        roster->doubt = NO_LIST;
        return;
    }
    EACH (const ListerEntry, entry, lister->entries) {
        EACH_REFERENCE (reference, image, image_atom(image, image_code_at(image, entry->start)))
            if (reference->site >= entry->start && reference->site < entry->end)
                g_array_append_val(roster->additions, ((Addition){fact->subject, reference->atom}));
        roster->doubt = set_add(roster->names, entry->name) ? roster->doubt : TWINS;
    }
}

Roster roster_find(const Rules *rules, const Trace *trace, const GPtrArray *facts, GHashTable *known)
{
    Roster roster = {table_new(NULL), g_array_new(false, false, sizeof(Addition)), NULL, NULL};
    const Fact *program = facts_find_kind(facts, FACT_CASE_PROGRAM);
    const Fact *order = facts_find_kind(facts, FACT_CASE_ORDER);
    if (list_may_have_changed(rules, facts) && !(program && is_told_its_only_case(program, known))) {
        const CaseTable *table = fact_framework(program) ? fact_framework(program)->table : NULL;
        if (table)
            take_tables(&roster, rules, trace, facts, known);
        else
            take_listing(&roster, program ? roster_ask(rules, program) : NULL, known);
        if (!roster.doubt && (!table || table->keeps_order) &&
            order_matters(&roster, rules->store, trace, order))
            roster.doubt = "its cases are in another order, and some leave things for others";
    } else {
        roster.order = order ? g_strdup(order->name) : NULL;
        EACH_ENTRY (name, void, unused, known)
            set_add(roster.names, name);
    }
    EACH_POINTER (const Fact, fact, facts)
        if (fact->kind == FACT_LISTED && verifier_is_rebuilt(rules->verifier, facts, fact->subject))
            take_additions(&roster, rules, fact);
    return roster;
}

void roster_clear(Roster *roster)
{
    g_hash_table_unref(roster->names);
    g_array_unref(roster->additions);
    g_free(roster->order);
}
