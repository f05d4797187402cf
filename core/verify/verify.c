#include "core/verify/verify.h"

#include <string.h>

enum { UNCHECKED, HOLDS, CHANGED, GONE };

struct Verifier {
    World *world;
    uint8_t *answers; /* by id */
    uint32_t limit;
    GArray *of_inputs; /* uint32_t: the ids of the answers that are not about a module's parts */
    GPtrArray *shared, *modules;
};

Verifier *verifier_new(World *world, const Facts *facts)
{
    Verifier *verifier = g_new(Verifier, 1);
    *verifier = (Verifier){world,
                           g_new0(uint8_t, facts_limit(facts)),
                           facts_limit(facts),
                           g_array_new(false, false, sizeof(uint32_t)),
                           NULL,
                           g_ptr_array_new()};
    return verifier;
}

void verifier_free(Verifier *verifier)
{
    g_clear_pointer(&verifier->shared, g_ptr_array_unref);
    g_ptr_array_unref(verifier->modules);
    g_array_unref(verifier->of_inputs);
    g_free(verifier->answers);
    g_free(verifier);
}

void verifier_forget(Verifier *verifier, bool modules_have_changed)
{
    EACH (const uint32_t, id, verifier->of_inputs)
        verifier->answers[*id] = UNCHECKED;
    verifier->of_inputs->len = 0;
    if (modules_have_changed)
        memset(verifier->answers, UNCHECKED, verifier->limit);
}

static int answer(Verifier *verifier, const Fact *fact)
{
    uint8_t *known = &verifier->answers[fact->id];
    if (*known == UNCHECKED) {
        Digest now = world_observe(verifier->world, fact->kind, fact->subject, fact->name);
        bool is_gone = !digest_known(now) || digest_same(now, world_status_version(FACT_KIND, 0, 0));
        if (fact->kind == FACT_MODULE || fact->kind > FACT_BINDINGS)
            g_array_append_val(verifier->of_inputs, fact->id);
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

const GPtrArray *verifier_modules_of(Verifier *verifier, const GPtrArray *shared)
{
    if (verifier->shared == shared)
        return verifier->modules;
    g_clear_pointer(&verifier->shared, g_ptr_array_unref);
    verifier->shared = g_ptr_array_ref((GPtrArray *)shared); /* so that no other list gets its address */
    g_ptr_array_set_size(verifier->modules, 0);
    EACH_POINTER (const Fact, fact, shared)
        if (fact->kind == FACT_MODULE)
            g_ptr_array_add(verifier->modules, (gpointer)fact);
    return verifier->modules;
}

/* Without a subject, whether any module is. */
bool verifier_is_rebuilt(Verifier *verifier, const GPtrArray *shared, const char *subject)
{
    const GPtrArray *modules = verifier_modules_of(verifier, shared);
    EACH_POINTER (const Fact, module, modules)
        if ((!subject || module->subject == subject) && answer(verifier, module) == CHANGED)
            return true;
    return false;
}

void verifier_find_stale(Verifier *verifier, const GPtrArray *shared, const GPtrArray *facts, bool by_module,
                         GPtrArray *stale)
{
    bool has_rebuilt = !by_module && verifier_is_rebuilt(verifier, shared, NULL);
    EACH_POINTER (const Fact, fact, facts) {
        if (!fact_is_verified(fact) || verifier->answers[fact->id] == HOLDS)
            continue;
        bool counts = fact->kind == FACT_MODULE
                          ? by_module || verifier_is_gone(verifier, fact)
                          : fact->kind > FACT_BINDINGS ||
                                (has_rebuilt && (fact->kind == FACT_BINDINGS ||
                                                 verifier_is_rebuilt(verifier, shared, fact->subject)));
        if (counts && !verifier_holds(verifier, fact))
            g_ptr_array_add(stale, (gpointer)fact);
    }
}
