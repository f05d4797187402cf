/* Where results that are made here and now come from. */
#ifndef CORE_HISTORY_ORIGIN_H
#define CORE_HISTORY_ORIGIN_H

#include "core/base/project.h"
#include "core/store/history.h"

/* By git and the variables. Without a commit it makes up one that no other run has. */
Origin origin_find(const Project *project);

/* REC_VARIANT, or "". */
const char *origin_variant(void);

/* What stands for a seed, a branch or a person. 0 for NULL and "". */
uint64_t origin_hash(const char *text);

#endif
