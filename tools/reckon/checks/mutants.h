/* Draws mutants from a project's modules. The same seed on the same build draws the same ones. */
#ifndef TOOLS_RECKON_CHECKS_MUTANTS_H
#define TOOLS_RECKON_CHECKS_MUTANTS_H

#include "core/store/store.h"
#include "schemas/answer_format.h"

typedef struct {
    const char *module; /* absolute */
    char *name;         /* for people */
    Mutation mutation;
} Mutant;

typedef struct Mutants Mutants;

/* `modules` is a set of absolute paths. The store says what tests enter, and what has changed lately. */
Mutants *mutants_new(Project *project, GHashTable *modules, uint32_t seed);
void mutants_free(Mutants *mutants);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Mutants, mutants_free)

/* NULL if there is no new one of that kind. It lasts until the next draw. */
const Mutant *mutants_draw(Mutants *mutants, bool is_data);

/* Writes its module, with the mutation, to `path`. */
bool mutants_write_copy(Mutants *mutants, const Mutant *mutant, const char *path, GError **error);

#endif
