/* What explain says of a function that has changed. */
#ifndef TOOLS_RECKON_COMMON_CHANGED_CODE_H
#define TOOLS_RECKON_COMMON_CHANGED_CODE_H

#include "core/verify/world.h"

/* "FILE:LINE" of the function that a fact names, which the caller frees; NULL if that is not known. */
char *changed_code_place(World *world, const Fact *fact);

/* Prints its instructions before and after, as a diff. `shared` are the trace's own facts. */
void changed_code_print(World *world, const GPtrArray *shared, const Fact *fact);

#endif
