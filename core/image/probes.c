/* Finds the branch targets that only data shows, then decides which functions can hold a probe. */
#include "core/image/stages.h"
#include "core/image/window.h"

enum { HOOK_REACH = 32 }; /* a system call this near the entry may need the same bytes for its hook */

uint64_t table_entry_target(const Image *image, uint64_t table, uint64_t site)
{
    const uint8_t *entry = elf_file_bytes_at(image->elf, site, 4);
    return entry ? table + (uint64_t)x86_field(entry, 4) : 0;
}

static bool mark_if_instruction(Image *image, uint64_t address)
{
    bool is_instruction = image_marked(image, address, TEXT_INSTRUCTION);
    if (is_instruction)
        image->text_marks[address - image->text_start] |= TEXT_TARGET;
    return is_instruction;
}

static void mark_jump_tables(Image *image)
{
    g_autoptr(GArray) tables = g_array_new(false, false, sizeof(uint64_t));
    EACH (const Reference, reference, image->references)
        if (reference->kind == REFERENCE_ADDRESS &&
            image_marked(image, table_entry_target(image, reference->target, reference->target),
                         TEXT_INSTRUCTION))
            g_array_append_val(tables, reference->target);
    g_array_sort(tables, compare_leading_numbers);

    for (guint i = 0; i < tables->len; i++) {
        uint64_t table = g_array_index(tables, uint64_t, i);
        uint64_t end = i + 1 < tables->len ? g_array_index(tables, uint64_t, i + 1) : UINT64_MAX;
        for (uint64_t site = table; site < end; site += 4) {
            /* clang points impossible cases at the function's end, which is no instruction. */
            uint64_t target = table_entry_target(image, table, site);
            if (!target || (!mark_if_instruction(image, target) && image_code_at(image, target - 1) == NO_ATOM))
                break;
        }
    }
}

static void mark_pointers(Image *image)
{
    const ElfFile *elf = image->elf;
    EACH (const ElfRelocation, relocation, elf->relocations)
        mark_if_instruction(image, relocation->addend + (relocation->symbol ? relocation->symbol->address : 0));
    EACH (const ElfSymbol, symbol, elf->dynamic_symbols)
        mark_if_instruction(image, symbol->address);
    EACH (const ElfSection, section, elf->sections)
        if (elf->fixed_address && section->bytes && !(section->flags & SHF_EXECINSTR))
            for (uint64_t offset = -section->start % 8; offset + 8 <= section->size; offset += 8)
                mark_if_instruction(image, (uint64_t)x86_field(section->bytes + offset, 8));
}

static void protect_entries(Image *image)
{
    EACH (const Reference, reference, image->references) {
        bool reads_code =
            reference->kind == REFERENCE_ACCESS && image_marked(image, reference->target, TEXT_TARGET);
        uint32_t index = reads_code ? image_code_at(image, reference->target) : NO_ATOM;
        if (index != NO_ATOM)
            image_atom(image, index)->keeps_entry = true;
    }
    EACH (const uint64_t, call, image->system_calls) {
        Atom *atom = image_atom(image, image_code_at(image, *call));
        atom->keeps_entry |= *call < atom->start + atom->probe_offset + HOOK_REACH;
    }
}

void probes_choose(Image *image)
{
    mark_jump_tables(image);
    mark_pointers(image);
    protect_entries(image);
    if (!image->has_functions)
        return;
    EACH (Atom, atom, image->atoms) {
        uint64_t site = atom->start + atom->probe_offset;
        atom->probed = atom->kind == ATOM_FUNCTION && !atom->keeps_entry && atom->probe_offset < atom->size &&
                       window_end(image, site, site);
    }
}
