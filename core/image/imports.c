/* Sees through the PLT, the GOT and copy relocations, to the function or object that is meant. */
#include "core/image/stages.h"

enum { PLT_ENTRY_INSTRUCTIONS = 4 };

static uint32_t import_named(Image *image, const char *symbol, const char *version)
{
    g_autofree char *name = g_strconcat("import ", symbol, "@", version, NULL);
    uint32_t index = image_find(image, name);
    if (index != NO_ATOM)
        return index;
    Atom import = {.symbol = g_string_chunk_insert(image->texts, symbol),
                   .file = "",
                   .name = g_string_chunk_insert(image->texts, name),
                   .owner = NO_ATOM,
                   .kind = ATOM_IMPORT};
    g_array_append_val(image->atoms, import);
    g_hash_table_insert(image->by_name, (gpointer)import.name, GUINT_TO_POINTER(image->atoms->len));
    return image->atoms->len - 1;
}

void imports_resolve_relocation(Image *image, const ElfRelocation *relocation, Reference *reference)
{
    const ElfSymbol *symbol = relocation->symbol;
    bool is_address = relocation->type == R_X86_64_RELATIVE || relocation->type == R_X86_64_IRELATIVE ||
                      relocation->type == R_X86_64_64 || relocation->type == R_X86_64_GLOB_DAT ||
                      relocation->type == R_X86_64_JUMP_SLOT;
    reference->target = relocation->addend;
    if (!is_address) {
        /* Thread-locals: the module-wide hash has their layout and their first values. */
        g_autofree char *type = g_strdup_printf("relocation %u", relocation->type);
        reference->atom = import_named(image, symbol ? symbol->name : "", type);
    } else if (symbol && !symbol->defined) {
        reference->atom = import_named(image, symbol->name, symbol->version);
    } else if (symbol) {
        reference->target += symbol->address;
    }
}

static void resolve_slot(Image *image, uint64_t slot, Reference *reference)
{
    const ElfRelocation *relocation = elf_file_relocation_at(image->elf, slot);
    const uint8_t *value = elf_file_bytes_at(image->elf, slot, 8);
    if (relocation)
        imports_resolve_relocation(image, relocation, reference);
    else if (value)
        reference->target = (uint64_t)x86_field(value, 8);
    if (reference->kind != REFERENCE_BRANCH)
        reference->kind = REFERENCE_EXACT;
}

static uint64_t plt_slot(const Image *image, uint64_t at)
{
    X86Instruction instruction;
    for (int i = 0; i < PLT_ENTRY_INSTRUCTIONS; i++) {
        const uint8_t *code = image_decode(image, at, &instruction);
        if (!code)
            break;
        at += instruction.length;
        if (instruction.kind == X86_INDIRECT_JUMP && instruction.memory == X86_RIP_RELATIVE)
            return at + (uint64_t)x86_field(code + instruction.displacement_offset, 4);
    }
    return 0;
}

static void resolve_copy(Image *image, Reference *reference)
{
    guint next = array_upper_bound(image->elf->relocations, reference->target);
    const ElfRelocation *copy = next ? &g_array_index(image->elf->relocations, ElfRelocation, next - 1) : NULL;
    if (copy && copy->type == R_X86_64_COPY && copy->symbol &&
        reference->target - copy->site < copy->symbol->size) {
        reference->atom = import_named(image, copy->symbol->name, copy->symbol->version);
        reference->target -= copy->site;
    }
}

void imports_resolve(Image *image, Reference *reference)
{
    const ElfSection *section =
        reference->atom == NO_ATOM ? elf_file_section_at(image->elf, reference->target) : NULL;
    if (!section || (section->flags & SHF_EXECINSTR && !section_is_plt(section)))
        return;
    if (reference->kind == REFERENCE_INDEXED) { /* in the PLT or the GOT, it can only have strayed */
        resolve_copy(image, reference);
        return;
    }
    bool is_got = g_str_has_prefix(section->name, ".got");
    uint64_t slot = section_is_plt(section) ? plt_slot(image, reference->target) : 0;
    if (is_got &&
        (reference->kind == REFERENCE_ACCESS || elf_file_relocation_at(image->elf, reference->target)))
        slot = reference->target;
    if (slot)
        resolve_slot(image, slot, reference);
    if (reference->atom == NO_ATOM)
        resolve_copy(image, reference);
}

static uint64_t got_base(const ElfFile *elf)
{
    EACH (const ElfSymbol, symbol, elf->symbols)
        if (g_str_equal(symbol->name, "_GLOBAL_OFFSET_TABLE_"))
            return symbol->address;
    return UINT64_MAX;
}

/* The medium and large code models reach data by offsets from the GOT, which look like any number. */
static bool takes_got_base(const Image *image, const Reference *reference, uint64_t base)
{
    if (reference->kind != REFERENCE_ADDRESS || image->elf->fixed_address)
        return false;
    return reference->target == base || reference->target == reference->site - reference->lead;
}

void imports_resolve_code(Image *image)
{
    uint64_t base = got_base(image->elf);
    for (uint32_t i = 0; i < image->code_count; i++) {
        /* The C runtime's start files compare two addresses that are always equal, wherever they land. */
        const char *symbol = image_atom(image, i)->symbol;
        bool is_start_file = symbol && word_in(symbol, "register_tm_clones deregister_tm_clones");
        EACH_REFERENCE (reference, image, image_atom(image, i)) {
            if (is_start_file)
                *reference = (Reference){reference->site, .atom = NO_ATOM, .kind = REFERENCE_EXACT,
                                         .width = reference->width};
            image_atom(image, i)->opaque |= takes_got_base(image, reference, base);
            imports_resolve(image, reference);
        }
    }
}
