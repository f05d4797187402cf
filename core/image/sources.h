/* Where a module's functions are declared, by its DWARF. */
#ifndef CORE_IMAGE_SOURCES_H
#define CORE_IMAGE_SOURCES_H

#include "core/image/image.h"

typedef struct {
    const char *path; /* absolute and interned; NULL if it is not known */
    int line;
} SourcePlace;

/* One for each atom of code. The caller frees the array. */
SourcePlace *sources_find(const Image *image);

#endif
