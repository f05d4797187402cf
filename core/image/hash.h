/*
 * Versions of the atoms of a linked image: their bytes, with every address replaced by what it names.
 * A function that another one calls counts by name only, since entering it hits its own probe. Data, and
 * code that is reached without passing an entry, counts by name and content, to any depth.
 */
#ifndef CORE_IMAGE_HASH_H
#define CORE_IMAGE_HASH_H

#include "core/image/image.h"

typedef enum { HASH_EXACT, HASH_WITHOUT_LINES, HASH_MODES } HashMode;

Digest hash_atom(Image *image, uint32_t index, HashMode mode);

/* What one reference adds to the hash of the atom that holds it. */
Digest hash_reference(Image *image, const Reference *reference, HashMode mode);

/* Whether the target's content is part of the hash of the atom that holds `reference`. */
bool hash_includes(const Image *image, const Reference *reference);

/* What every test that loads the module depends on: needed libraries, constructors, thread-locals and such. */
Digest hash_module(Image *image, bool with_registrars);

/* Whether every test depends on an atom: a section that the loader reads, or bytes that nothing refers to. */
bool hash_is_module_wide(const Image *image, const Atom *atom);

/*
 * Whether such bytes are watched, and left out of hash_module(). The constants of each function that the linker
 * drops stay behind, and that there are more of them changes nothing.
 */
bool hash_is_left_over(const Atom *atom);

/* Every byte that is loaded, but for the build id. */
Digest hash_loaded_bytes(const ElfFile *file);

#endif
