/* A function of a linked image, for people. The caller frees the results. */
#ifndef CORE_IMAGE_SHOW_H
#define CORE_IMAGE_SHOW_H

#include "core/image/image.h"

/* A list that owns one text for each instruction, with names in place of addresses. */
GPtrArray *show_instructions(const Image *image, const Atom *function);

#endif
