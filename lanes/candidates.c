#include "lanes/candidates.h"

#include "lanes/splitting.h"

typedef struct {
    const Manifest *manifest;
    GArray *candidates;
    GPtrArray *decisions; /* by candidate */
} Finder;

static void add(Finder *finder, const char *id, const char *program, const Decision *decision)
{
    const Manifest *manifest = finder->manifest;
    const Candidate *known = g_hash_table_lookup(manifest->by_id, id);
    const GPtrArray *others = program ? g_hash_table_lookup(manifest->programs, program) : NULL;
    Candidate candidate = {g_intern_string(id), program, .cost = manifest->usual_cost,
                           .start = others ? ((const Candidate *)others->pdata[0])->start : 0,
                           .is_edited = true};
    g_array_append_vals(finder->candidates, known ? known : &candidate, 1);
    g_ptr_array_add(finder->decisions, (gpointer)decision);
}

static void add_test(Finder *finder, const char *name, const Decision *decision, bool everything)
{
    const GPtrArray *cases = g_hash_table_lookup(finder->manifest->programs, name);
    if (!cases) {
        add(finder, name, NULL, decision);
    } else if (decision->reasons->len || !decision->cases) {
        EACH_POINTER (const Candidate, known, cases)
            add(finder, known->id, name, decision);
    } else {
        EACH_ENTRY (case_name, const Decision, of_case, decision->cases) {
            g_autofree char *id = g_strconcat(name, CASE_SEPARATOR, case_name, NULL);
            if (everything || decision_runs(of_case))
                add(finder, id, name, of_case);
        }
    }
}

/* The same function has the same hash in each program that links it. */
static gpointer thing_of(const Fact *fact)
{
    return GSIZE_TO_POINTER(
        digest_mix_text(fact->version, fact_is_of_function(fact) ? fact->name : fact->subject).low);
}

/* A change has touched the test itself if it has touched something that selects no other test. */
static void mark_mandatory(Finder *finder)
{
    g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) summaries = g_ptr_array_new_with_free_func((GDestroyNotify)decision_free);
    EACH_POINTER (Decision, decision, finder->decisions) {
        g_ptr_array_add(summaries, decision_summarise(decision));
        EACH (const Reason, reason, ((Decision *)summaries->pdata[decision_index])->reasons) {
            gpointer owner = decision;
            if (reason->fact && g_hash_table_lookup_extended(owners, thing_of(reason->fact), NULL, &owner) &&
                owner != decision)
                owner = NULL;
            if (reason->fact)
                g_hash_table_insert(owners, thing_of(reason->fact), owner);
        }
    }
    EACH_POINTER (const Decision, summary, summaries) {
        Candidate *candidate = &g_array_index(finder->candidates, Candidate, summary_index);
        EACH (const Reason, reason, summary->reasons) {
            candidate->is_edited |= reason->fact ? g_hash_table_lookup(owners, thing_of(reason->fact)) != NULL
                                                 : g_str_equal(reason->detail, REASON_NEW_LAUNCH);
            candidate->is_mandatory |= g_str_equal(reason->rule, "R9");
        }
        candidate->is_mandatory |= candidate->is_edited;
    }
}

GArray *candidates_find(const Manifest *manifest, const Selection *selection, bool everything)
{
    if (!g_hash_table_size(selection->decisions))
        return g_array_copy(manifest->tests);
    g_autoptr(GPtrArray) decisions = g_ptr_array_new();
    g_autoptr(GHashTable) shared = splitting_find_shared(selection);
    Finder finder = {manifest, g_array_new(false, false, sizeof(Candidate)), decisions};
    EACH_ENTRY (name, const Decision, decision, selection->decisions)
        if ((everything || decision_runs(decision)) && !g_hash_table_contains(shared, name))
            add_test(&finder, name, decision, everything);
    mark_mandatory(&finder);
    return finder.candidates;
}
