/* The steps that build an image, in order. Private to core/image. */
#ifndef CORE_IMAGE_STAGES_H
#define CORE_IMAGE_STAGES_H

#include "core/image/image.h"

/* image_open() */
void functions_find(Image *image);
void sweep_code(Image *image);
void probes_choose(Image *image);

/* image_link() */
void imports_resolve_code(Image *image);
void data_find(Image *image);
void references_bind(Image *image);
void checks_find(Image *image);
void registrars_find(Image *image);
void names_assign(Image *image);
void lines_find(Image *image);
void case_tables_find(Image *image);

/* Points `reference` at what the loader will store for a relocation. */
void imports_resolve_relocation(Image *image, const ElfRelocation *relocation, Reference *reference);

/* If `reference` lands in the PLT, the GOT or a copy of imported data, points it at what that stands for. */
void imports_resolve(Image *image, Reference *reference);

/* For a symbol that has a case's number in it, one with the case's name instead, which the caller frees; or
 * NULL. */
char *registrars_label(const Image *image, const Atom *atom);

/* Gives an atom more References, which it sorts in among its own. `lines` is used up. */
void lines_add(Image *image, Atom *atom, GArray *lines);

/* Takes the 32 bits at that distance into some data as a line, if a pointer to a file's name is before them. */
void lines_add_to_data(Image *image, Atom *data, uint64_t offset);

bool section_is_plt(const ElfSection *section);

/* The length of the nops, traps and zeros at an address, up to `end`. */
uint64_t padding_size(const Image *image, uint64_t address, uint64_t end);

/* Where the 32-bit offset at `site` leads from `table`; 0 if it cannot be read. */
uint64_t table_entry_target(const Image *image, uint64_t table, uint64_t site);

void case_tables_free(CaseTables *tables);
void hashes_free(ImageHashes *hashes);

#endif
