#include "core/verify/verify.h"

#include "core/verify/modules.h"

enum { UNCHECKED, HOLDS, CHANGED, GONE };

struct Verifier {
    World *world;
    uint8_t *answers; /* by id */
};

Verifier *verifier_new(World *world, const Facts *facts)
{
    Verifier *verifier = g_new(Verifier, 1);
    *verifier = (Verifier){world, g_new0(uint8_t, facts_limit(facts))};
    return verifier;
}

void verifier_free(Verifier *verifier)
{
    g_free(verifier->answers);
    g_free(verifier);
}

static int answer(Verifier *verifier, const Fact *fact)
{
    uint8_t *known = &verifier->answers[fact->id];
    if (*known == UNCHECKED) {
        Digest now = world_observe(verifier->world, fact->kind, fact->subject, fact->name);
        bool is_gone = !digest_known(now) || digest_same(now, world_status_version(FACT_KIND, 0, 0));
        *known = is_gone ? GONE : CHANGED;
        *known = digest_same(now, fact->version) ? HOLDS : *known;
    }
    return *known;
}

bool verifier_holds(Verifier *verifier, const Fact *fact)
{
    return answer(verifier, fact) == HOLDS;
}

bool verifier_is_gone(Verifier *verifier, const Fact *fact)
{
    return answer(verifier, fact) == GONE;
}

void verifier_find_stale(Verifier *verifier, const GPtrArray *trace, bool by_module, GPtrArray *stale)
{
    g_autoptr(GPtrArray) rebuilt = g_ptr_array_new(); /* subjects */
    EACH_POINTER (const Fact, fact, trace) {
        if (fact->kind != FACT_MODULE || verifier_holds(verifier, fact))
            continue;
        if (by_module || verifier_is_gone(verifier, fact))
            g_ptr_array_add(stale, (gpointer)fact);
        else
            g_ptr_array_add(rebuilt, (gpointer)fact->subject);
    }
    EACH_POINTER (const Fact, fact, trace) {
        if (fact->kind == FACT_MODULE || (fact->kind == FACT_BINDINGS && !rebuilt->len))
            continue;
        if (fact_is_of_module(fact) && !(rebuilt->len && g_ptr_array_find(rebuilt, fact->subject, NULL)))
            continue;
        if (!verifier_holds(verifier, fact))
            g_ptr_array_add(stale, (gpointer)fact);
    }
    if (rebuilt->len && modules_are_heavy(verifier->world))
        modules_trim(verifier->world);
}
