/* Times as people type them. */
#ifndef CORE_BASE_MOMENT_H
#define CORE_BASE_MOMENT_H

#include "core/base/base.h"

/*
 * Takes a date with the year first, with or without a time and a zone (UTC if there is none), or an age such as
 * 14d. Gives nanoseconds since 1970. Any other text gets a usage error that names `option`.
 */
bool moment_parse(const char *option, const char *text, uint64_t *time, GError **error);

#define NANOSECONDS_A_DAY 86400000000000UL

uint64_t moment_now(void);

/* As 2027-01-31, in UTC. The caller frees it. */
char *moment_date(uint64_t time);

/* 0 unless `later` is. */
double days_between(uint64_t earlier, uint64_t later);

#endif
