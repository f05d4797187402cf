/*
 * Static initializers that only register cases. Adding a case changes one, and every case runs after it. So
 * for a program that is split into cases, its list of cases and a summary stand in for their hashes.
 */
#ifndef CORE_IMAGE_REGISTRARS_H
#define CORE_IMAGE_REGISTRARS_H

#include "core/image/image.h"

/* All that the registrars do but to list cases: it stays the same when a case is added or removed. */
Digest registrars_hash_summary(const Image *image);

/* It changes whenever the list of cases may have. */
Digest registrars_hash_exactly(Image *image);

bool registrars_is_initializer(const Atom *function);

/* Whether a registrar may refer to it: the function or the data of one case. */
bool registrars_is_per_case(const Atom *atom);

/* Appends copies of the counted strings that are stored in one piece of data with a pointer to the function. */
void registrars_find_texts_beside(const Image *image, uint32_t function, GPtrArray *texts);

/* NULL unless the reference is to a C string. The image owns it. */
const char *registrars_text_of(const Image *image, const Reference *reference);

#endif
