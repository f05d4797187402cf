/* Times as people type them. */
#ifndef CORE_BASE_MOMENT_H
#define CORE_BASE_MOMENT_H

#include "core/base/base.h"

/*
 * Takes a date with the year first, with or without a time and a zone (UTC if there is none), or an age such as
 * 14d. Gives nanoseconds since 1970. Any other text gets a usage error that names `option`.
 */
bool moment_parse(const char *option, const char *text, uint64_t *time, GError **error);

#endif
