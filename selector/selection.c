#include "selector/selection.h"

#include "selector/decide.h"
#include "selector/suites.h"

/* When one test runs, `to` must too. */
typedef struct {
    const char *to, *rule;
    char *why;
} Pull;

static void decide(Selection *selection, const Rules *rules, Upcoming test)
{
    g_autoptr(Decision) decision = decide_test(rules, &test);
    Decision *known = g_hash_table_lookup(selection->decisions, test.name);
    if (known)
        decision_merge(known, decision);
    else
        g_hash_table_insert(selection->decisions, g_strdup(test.name), g_steal_pointer(&decision));
}

static void decide_suite(Selection *selection, const Rules *rules, const KnownSuite *suite)
{
    if (suite->listed) {
        EACH_POINTER (const ListedTest, test, suite->listed)
            decide(selection, rules,
                   (Upcoming){test->name, g_hash_table_lookup(suite->tests, test->name), test->definition, true,
                              NULL});
        return;
    }
    EACH_ENTRY (name, const Test, test, suite->tests)
        decide(selection, rules, (Upcoming){name, test, test->launch, false, NULL});
}

static void pull_free(gpointer pointer)
{
    g_free(((Pull *)pointer)->why);
    g_free(pointer);
}

static void add_pull(GHashTable *pulls, const char *from, const char *to, const char *rule, char *why)
{
    Pull *pull = g_new(Pull, 1);
    *pull = (Pull){g_intern_string(to), rule, NULL};
    pull->why = why;
    g_ptr_array_set_free_func(lists_at(pulls, from), pull_free);
    g_ptr_array_add(lists_at(pulls, from), pull);
}

static void add_handover(GHashTable *pulls, Verifier *verifier, const Fact *fact)
{
    g_auto(GStrv) names = g_strsplit(fact->name, "\n", 2);
    if (g_strv_length(names) != 2)
        return;
    if (!*fact->subject) {
        add_pull(pulls, names[1], names[0], "R8", g_strdup_printf("%s runs, and uses its server", names[1]));
        return;
    }
    add_pull(pulls, names[0], names[1], "R3",
             g_strdup_printf("%s runs, and writes %s, which this test reads", names[0], fact->subject));
    if (!verifier_holds(verifier, fact))
        add_pull(pulls, names[1], names[0], "R3",
                 g_strdup_printf("%s runs, and reads %s, which is not as this test left it", names[1],
                                 fact->subject));
}

static GHashTable *find_pulls(const Rules *rules, const GPtrArray *suites)
{
    GHashTable *pulls = lists_new();
    g_autoptr(GHashTable) latest_runs = g_hash_table_new(NULL, NULL);
    EACH_POINTER (const Test, test, rules->store->tests)
        if (g_hash_table_add(latest_runs, test->run))
            EACH_POINTER (const Fact, fact, test->run->facts)
                if (fact->kind == FACT_HANDOVER)
                    add_handover(pulls, rules->verifier, fact);
    EACH_POINTER (const KnownSuite, suite, suites) {
        if (!suite->listed)
            continue;
        EACH_POINTER (const ListedTest, test, suite->listed)
            EACH_POINTER (const ListedTest, fixture, test->needs)
                add_pull(pulls, test->name, fixture->name, "R3",
                         g_strdup_printf("%s runs, and needs it as a fixture", test->name));
    }
    return pulls;
}

static void follow_pulls(Selection *selection, GHashTable *pulls)
{
    g_autoptr(GPtrArray) running = g_ptr_array_new();
    EACH_ENTRY (name, const Decision, decision, selection->decisions)
        if (decision_runs(decision))
            g_ptr_array_add(running, (gpointer)name);
    EACH_POINTER (const char, name, running) {
        EACH_POINTER (const Pull, pull, lists_at(pulls, name)) {
            Decision *decision = g_hash_table_lookup(selection->decisions, pull->to);
            if (!decision || decision->reasons->len)
                continue;
            decision_add(decision, pull->rule, "%s", pull->why);
            g_ptr_array_add(running, (gpointer)pull->to);
        }
    }
}

static void select_from_store(Selection *selection, World *world, const SelectOptions *options)
{
    Store *store = selection->store;
    GPtrArray *suites = selection->suites = suites_find(world->project, store);
    g_auto(Rules) rules;
    rules_init(&rules, world, store);
    g_autoptr(GHashTable) none = table_new(NULL);
    rules.changes = changes_new(world, store, rules.verifier, options->changed ? options->changed : none);
    rules.by_module = options->by_module;
    rules_read_ahead(&rules);
    suites_find_doubts(suites, rules.changes, selection->doubts);
    EACH_POINTER (const KnownSuite, suite, suites)
        if (!suite->is_replaced)
            decide_suite(selection, &rules, suite);
    g_autoptr(GHashTable) pulls = find_pulls(&rules, suites);
    follow_pulls(selection, pulls);

    if (!g_hash_table_size(selection->decisions) && !selection->doubts->len)
        g_ptr_array_add(selection->doubts,
                        g_strdup_printf("the store %s knows no tests; record a run of them, then analyze",
                                        world->project->store));
    EACH_ENTRY (name, Decision, decision, selection->decisions)
        if (selection->doubts->len && !decision->reasons->len)
            decision_add(decision, "R7", "%s", (const char *)selection->doubts->pdata[0]);
}

Selection *selection_make(Project *project, const SelectOptions *options)
{
    World *world = world_new(project);
    g_autoptr(GError) error = NULL;
    Selection *selection = g_new(Selection, 1);
    *selection = (Selection){table_new((GDestroyNotify)decision_free), g_ptr_array_new_with_free_func(g_free),
                             world, NULL, store_open(world, &error)};
    if (selection->store)
        select_from_store(selection, world, options);
    else
        g_ptr_array_add(selection->doubts,
                        g_strdup_printf("%s%s", error->message,
                                        error->code == ERROR_MISSING || error->code == ERROR_DAMAGED
                                            ? "; record the tests, then analyze"
                                            : ""));
    return selection;
}

void selection_free(Selection *selection)
{
    g_hash_table_unref(selection->decisions);
    g_ptr_array_unref(selection->doubts);
    g_clear_pointer(&selection->suites, g_ptr_array_unref);
    g_clear_pointer(&selection->store, store_free);
    world_free(selection->world);
    g_free(selection);
}

GHashTable *selection_listed_tests(const Selection *selection)
{
    GHashTable *ids = table_new(NULL);
    for (guint i = 0; selection->suites && i < selection->suites->len; i++) {
        const KnownSuite *suite = selection->suites->pdata[i];
        if (!suite->listed && g_hash_table_size(suite->tests)) {
            g_hash_table_remove_all(ids);
            break;
        }
        for (guint j = 0; suite->listed && j < suite->listed->len; j++)
            set_add(ids, ((const ListedTest *)suite->listed->pdata[j])->name);
    }
    return ids;
}
