/* The unwind and exception tables: .eh_frame, and the language-specific data that it points to. */
#ifndef CORE_IMAGE_UNWIND_H
#define CORE_IMAGE_UNWIND_H

#include "core/base/digest.h"
#include "core/image/elf_file.h"

typedef struct {
    uint64_t start, size;
    uint64_t personality;     /* the routine's address, or that of a pointer to it; or 0 */
    uint64_t exception_table; /* or 0 */
    Digest rules;
} UnwindEntry;

/* An array of UnwindEntry by address, which the caller frees. Entries that cannot be read are left out. */
GArray *unwind_read(const ElfFile *file);

/*
 * Hashes an entry's exception table, less its addresses. Appends the addresses of its landing pads, and
 * those of the types that it names (0 for a catch-all), to arrays of uint64_t. DIGEST_UNKNOWN if the table
 * is of a form that is not understood.
 */
Digest unwind_read_exceptions(const ElfFile *file, const UnwindEntry *entry, GArray *landing_pads,
                              GArray *types);

#endif
