/* Copies of recorded modules in the user's cache, so that explain can show what a function was. */
#ifndef CORE_VERIFY_COPIES_H
#define CORE_VERIFY_COPIES_H

#include "core/verify/modules.h"

/* `module` is a FACT_MODULE that holds. Failure is silent. */
void copies_keep(World *world, const Fact *module);

/* The linked image of the module as the fact had it, which the caller frees; or NULL. */
Image *copies_open(const World *world, const Fact *module);

#endif
