/* An x86-64 executable or shared object, as plain arrays. Everything in it lives as long as the file. */
#ifndef CORE_IMAGE_ELF_FILE_H
#define CORE_IMAGE_ELF_FILE_H

#include <gelf.h>

#include "core/base/base.h"

typedef struct {
    uint64_t start, size;
    const uint8_t *bytes; /* NULL if the file holds none */
    const char *name;
    uint64_t flags;
    uint32_t type;
    Elf_Scn *handle;
} ElfSection;

typedef struct {
    uint64_t address, size;
    const char *name;
    const char *file;    /* the source file of a local symbol, or "" */
    const char *version; /* of a dynamic symbol, or "" */
    uint8_t type, binding;
    bool defined, absolute;
} ElfSymbol;

typedef struct {
    uint64_t site, addend;
    const ElfSymbol *symbol; /* or NULL */
    uint32_t type;
} ElfRelocation;

typedef struct {
    Elf *handle;
    const uint8_t *bytes;
    size_t size;
    uint64_t entry;
    bool fixed_address;      /* not position-independent: addresses carry no relocations */
    GArray *segments;        /* GElf_Phdr */
    GArray *sections;        /* ElfSection: the loaded ones, by address; none if they belie the segments */
    GArray *dynamic;         /* GElf_Dyn */
    GArray *dynamic_symbols; /* ElfSymbol */
    size_t dynamic_strings;

    /* Empty until they are read, by the two functions below. */
    GArray *symbols;     /* ElfSymbol; stays empty if the file is stripped */
    GArray *relocations; /* ElfRelocation, by site */
    bool has_unknown_relocations;
} ElfFile;

/* NULL, with an error that names the file, if it is unreadable or of another kind. */
ElfFile *elf_file_open(const char *path, GError **error);
void elf_file_free(ElfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_free)

/* Call each at most once. */
void elf_file_read_symbols(ElfFile *file);
void elf_file_read_relocations(ElfFile *file);

/* These return NULL when there is no such thing. */
const ElfSection *elf_file_section_at(const ElfFile *file, uint64_t address);
const ElfSection *elf_file_section_named(const ElfFile *file, const char *name);
const uint8_t *elf_file_bytes_at(const ElfFile *file, uint64_t address, uint64_t size);
const ElfRelocation *elf_file_relocation_at(const ElfFile *file, uint64_t site);
const GElf_Dyn *elf_file_dynamic(const ElfFile *file, int64_t tag);

/* Whether the bytes from `start` to `end` are all zero, as those that the file does not hold are. */
bool elf_file_is_zero(const ElfFile *file, uint64_t start, uint64_t end);

/* The text of a dynamic entry such as DT_SONAME; "" if `entry` is NULL. */
const char *elf_file_dynamic_text(const ElfFile *file, const GElf_Dyn *entry);

#endif
