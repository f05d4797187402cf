/* Does a trace hold now? Each distinct fact is checked once, however many traces have it. */
#ifndef CORE_VERIFY_VERIFY_H
#define CORE_VERIFY_VERIFY_H

#include "core/verify/world.h"

typedef struct Verifier Verifier;

/* The world and the facts must outlive it, and no fact may be added meanwhile. */
Verifier *verifier_new(World *world, const Facts *facts);
void verifier_free(Verifier *verifier);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Verifier, verifier_free)

/* After world_look_again(). What is known of functions is kept unless `modules_have_changed`. */
void verifier_forget(Verifier *verifier, bool modules_have_changed);

bool verifier_holds(Verifier *verifier, const Fact *fact);

/* Whether it does not hold because the thing is not there any more. */
bool verifier_is_gone(Verifier *verifier, const Fact *fact);

/* `shared` are a trace's own facts, among which are its FACT_MODULEs. The list lasts until the next call. */
const GPtrArray *verifier_modules_of(Verifier *verifier, const GPtrArray *shared);
bool verifier_is_rebuilt(Verifier *verifier, const GPtrArray *shared, const char *subject);

/*
 * Appends to `stale` those of `facts` that no longer hold. They are `shared` itself, or those of a scope. With
 * `by_module`, or when a module is gone, its FACT_MODULE stands for all of its facts.
 */
void verifier_find_stale(Verifier *verifier, const GPtrArray *shared, const GPtrArray *facts, bool by_module,
                         GPtrArray *stale);

#endif
