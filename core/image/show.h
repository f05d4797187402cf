/* A function of a linked image, for people. The caller frees the results. */
#ifndef CORE_IMAGE_SHOW_H
#define CORE_IMAGE_SHOW_H

#include "core/image/image.h"

/* The absolute path of the source file that declares it, by DWARF; or NULL. Sets `line`. */
char *show_source(const Image *image, const Atom *function, int *line);

/* A list that owns one text for each instruction, with names in place of addresses. */
GPtrArray *show_instructions(const Image *image, const Atom *function);

#endif
