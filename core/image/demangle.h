/* C++ and Rust symbols as people write them. The caller frees the results; any other symbol stays as it is. */
#ifndef CORE_IMAGE_DEMANGLE_H
#define CORE_IMAGE_DEMANGLE_H

#include <glib.h>

/* For an atom's name, which may have a file before the symbol and more after it. */
char *demangle_name(const char *name);

char *demangle_without_parameters(const char *symbol);

/* The name of the case that a function is by the settings' patterns, or NULL. */
char *demangle_case_function(const char *symbol, const GPtrArray *patterns);

#endif
