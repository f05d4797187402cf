/* The tests whose traces are incomplete, by cause: what status counts and doctor explains. */
#ifndef TOOLS_RECKON_COMMON_INCOMPLETE_H
#define TOOLS_RECKON_COMMON_INCOMPLETE_H

#include "core/store/store.h"

/* Prints a line for each cause and, `with_cures`, some of its tests and what to do. Returns how many tests. */
guint incomplete_print(const Store *store, bool with_cures);

#endif
