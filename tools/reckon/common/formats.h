/* A selection in the form that a runner takes. Where it can, it names what to leave out, so that an unknown
 * test runs. */
#ifndef TOOLS_RECKON_COMMON_FORMATS_H
#define TOOLS_RECKON_COMMON_FORMATS_H

#include "selector/selection.h"

#define FORMAT_NAMES "ctest ctest-file meson gtest"

/* `format` is one of those. */
void formats_print(const Selection *selection, const char *format);

#endif
