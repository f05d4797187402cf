/* The source files from which a module was compiled, by its DWARF and its symbol table. */
#ifndef CORE_IMAGE_UNITS_H
#define CORE_IMAGE_UNITS_H

#include "core/image/elf_file.h"

typedef struct {
    uint64_t start, end;
    uint32_t unit;
} UnitRange;

typedef struct {
    GPtrArray *paths;          /* char *: absolute where DWARF gives the folder */
    GHashTable *by_name;       /* a base name to its unit's index plus one, or to 0 if two units have it */
    GHashTable *with_nul;      /* the answers of units_spell_nul() */
    GArray *ranges;            /* UnitRange, by address */
    bool has_other_tool;       /* something other than a known compiler or assembler made some of its code */
    bool no_source_spells_nul; /* for the caller to set, if it knows that of the whole project */
} Units;

/* Empty if there is no debug information. The caller frees it. */
Units *units_read(const ElfFile *file);
void units_free(Units *units);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Units, units_free)

/* The index of the unit that holds the code at `address`, or -1. */
int units_at(const Units *units, uint64_t address);

/* Whether a source file spells a NUL inside a string literal, or cannot be read. */
bool source_spells_nul(const char *path);
bool units_spell_nul(const Units *units, int unit);

/* The index of the only unit with that base name, or -1. */
int units_named(const Units *units, const char *name);

#endif
