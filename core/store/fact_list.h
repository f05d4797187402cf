/* Lists of facts as they are stored. */
#ifndef CORE_STORE_FACT_LIST_H
#define CORE_STORE_FACT_LIST_H

#include "core/verify/fact.h"

GBytes *fact_list_pack(const GPtrArray *list);

/* -1 if the bytes are malformed or name a fact that is not there. */
int64_t fact_list_count(const Facts *facts, GBytes *packed);

/* A new list, from bytes that have a count. */
GPtrArray *fact_list_unpack(const Facts *facts, GBytes *packed);

#endif
