/* Pieces of unnamed data that may be the first part of a string. Private to core/image. */
#ifndef CORE_IMAGE_STRINGS_H
#define CORE_IMAGE_STRINGS_H

#include "core/image/image.h"

/* 1, 2 or 4 if the piece is characters of that width with no terminator among them; else 0. */
unsigned strings_open_width(const Image *image, const Atom *piece);

/* Where the terminator of that string is, or the piece's own end if what follows is no such string. */
uint64_t strings_end(const Image *image, const Atom *piece, unsigned width);

/* The C string at an address, or NULL if its section has no terminator for it. */
const char *strings_at(const Image *image, uint64_t address);

#endif
