/*
 * A FACT_LISTED holds while a lister still has its entries, in their order, and the rest of it is the same. Its
 * name has the function, the framework and the entries' hashes, one on each line.
 */
#ifndef CORE_VERIFY_LISTED_CASES_H
#define CORE_VERIFY_LISTED_CASES_H

#include "core/image/listers.h"

/* The caller frees it. */
char *listed_cases_name(const Atom *function, const Framework *framework, const Lister *lister);

/* The fact's lister as it is now, with only the entries that it has gained; NULL if it has lost one. */
Lister *listed_cases_find_new(Image *image, const char *name, const Settings *settings);

#endif
