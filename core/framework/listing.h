/* Asks a test program for its cases. */
#ifndef CORE_FRAMEWORK_LISTING_H
#define CORE_FRAMEWORK_LISTING_H

#include "core/framework/framework.h"

/*
 * Runs `program` in `folder`, for half a minute at most, with those of `arguments` that are the framework's
 * filters. Returns a list that owns the names, or NULL if the framework or the program gives none.
 */
GPtrArray *listing_ask(const Framework *framework, const char *program, const char *folder,
                       const char *const *arguments);

#endif
