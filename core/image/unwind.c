#include "core/image/unwind.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum { ACTION_LIMIT = 4096, FORMAT_BITS = 0x0f, BASE_BITS = 0x70 };

/* Reads within one section. After a read past its end, `failed` is set and every value is 0. */
typedef struct {
    const ElfSection *section;
    uint64_t address;
    bool failed;
} Reader;

static uint64_t read_fixed(Reader *reader, unsigned size)
{
    uint64_t offset = reader->address - reader->section->start;
    uint64_t value = 0;
    reader->failed |= offset > reader->section->size || size > reader->section->size - offset;
    if (!reader->failed)
        memcpy(&value, reader->section->bytes + offset, size);
    reader->address += size;
    return value;
}

static uint64_t sign_extend(uint64_t value, unsigned bits)
{
    return bits < 64 && value >> (bits - 1) & 1 ? value | UINT64_MAX << bits : value;
}

static uint64_t read_leb128(Reader *reader, bool is_signed)
{
    uint64_t value = 0;
    unsigned shift = 0;
    for (uint64_t byte = 0x80; byte & 0x80; shift += 7) {
        byte = read_fixed(reader, 1);
        value |= shift < 64 ? (byte & 0x7f) << shift : 0;
    }
    return is_signed ? sign_extend(value, shift) : value;
}

static unsigned encoded_size(unsigned encoding)
{
    static const uint8_t sizes[8] = {
        [DW_EH_PE_absptr] = 8, [DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4, [DW_EH_PE_udata8] = 8};
    return sizes[encoding & 7];
}

/* An indirect value is not followed: the caller gets the address of the pointer. */
static uint64_t read_encoded(Reader *reader, unsigned encoding)
{
    uint64_t site = reader->address;
    unsigned size = encoded_size(encoding);
    bool is_signed = encoding & DW_EH_PE_signed;
    uint64_t value = size ? read_fixed(reader, size) : read_leb128(reader, is_signed);
    if (size && is_signed)
        value = sign_extend(value, 8 * size);
    reader->failed |= (encoding & BASE_BITS) > DW_EH_PE_pcrel;
    return value && encoding & DW_EH_PE_pcrel ? value + site : value;
}

static Digest digest_rules(const uint8_t *start, const uint8_t *end)
{
    while (end > start && end[-1] == DW_CFA_nop)
        end--;
    return digest_bytes(start, (size_t)(end - start));
}

/* What a CIE says about the entries that share it. */
typedef struct {
    unsigned address_encoding, table_encoding;
    bool has_augmentation;
    uint64_t personality;
    Digest rules;
} Common;

static Reader reader_at(const ElfSection *section, const Elf_Data *data, const uint8_t *bytes)
{
    return (Reader){section, section->start + (uint64_t)(bytes - (const uint8_t *)data->d_buf), false};
}

static Common read_common(const ElfSection *section, const Elf_Data *data, const Dwarf_CIE *cie)
{
    Common common = {.table_encoding = DW_EH_PE_omit, .has_augmentation = cie->augmentation[0] == 'z'};
    common.rules = digest_mix_text(digest_rules(cie->initial_instructions, cie->initial_instructions_end),
                                   cie->augmentation);
    common.rules =
        digest_mix(common.rules, (Digest){cie->code_alignment_factor, (uint64_t)cie->data_alignment_factor});
    common.rules = digest_mix_number(common.rules, cie->return_address_register);
    if (!common.has_augmentation)
        return common;
    Reader reader = reader_at(section, data, cie->augmentation_data);
    for (const char *letter = cie->augmentation; *letter; letter++) {
        if (*letter == 'R')
            common.address_encoding = (unsigned)read_fixed(&reader, 1);
        else if (*letter == 'L')
            common.table_encoding = (unsigned)read_fixed(&reader, 1);
        else if (*letter == 'P')
            common.personality = read_encoded(&reader, (unsigned)read_fixed(&reader, 1));
    }
    return common;
}

static void add_entry(GArray *entries, Reader reader, const Common *common, const Dwarf_FDE *fde)
{
    uint64_t first = reader.address;
    UnwindEntry entry = {.personality = common->personality};
    entry.start = read_encoded(&reader, common->address_encoding);
    entry.size = read_encoded(&reader, common->address_encoding & FORMAT_BITS);
    if (common->has_augmentation) {
        uint64_t size = read_leb128(&reader, false);
        uint64_t end = reader.address + size;
        if (size && common->table_encoding != DW_EH_PE_omit)
            entry.exception_table = read_encoded(&reader, common->table_encoding);
        reader.address = end;
    }
    if (reader.failed || !entry.size || reader.address - first > (uint64_t)(fde->end - fde->start))
        return;
    entry.rules = digest_mix(common->rules, digest_rules(fde->start + (reader.address - first), fde->end));
    g_array_append_val(entries, entry);
}

GArray *unwind_read(const ElfFile *file)
{
    GArray *entries = g_array_new(false, false, sizeof(UnwindEntry));
    const ElfSection *section = elf_file_section_named(file, ".eh_frame");
    Elf_Data *data = section && section->bytes ? elf_rawdata(section->handle, NULL) : NULL;
    g_autoptr(GHashTable) commons = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off offset = 0, next = 0;
         data && !dwarf_next_cfi(file->bytes, data, true, offset, &next, &entry); offset = next) {
        if (dwarf_cfi_cie_p(&entry)) {
            Common *common = g_new(Common, 1);
            *common = read_common(section, data, &entry.cie);
            g_hash_table_insert(commons, GSIZE_TO_POINTER(offset), common);
            continue;
        }
        const Common *common = g_hash_table_lookup(commons, GSIZE_TO_POINTER(entry.fde.CIE_pointer));
        if (common)
            add_entry(entries, reader_at(section, data, entry.fde.start), common, &entry.fde);
    }
    g_array_sort(entries, compare_leading_numbers);
    return entries;
}

typedef struct {
    Reader reader;
    unsigned type_encoding;
    uint64_t types_end, actions;
    GArray *types;
    Digest digest;
} ExceptionTable;

static void read_type(ExceptionTable *table, uint64_t index)
{
    Reader reader = {table->reader.section, table->types_end - index * encoded_size(table->type_encoding),
                     false};
    uint64_t type = read_encoded(&reader, table->type_encoding);
    g_array_append_val(table->types, type);
    table->digest = digest_mix(table->digest, (Digest){index, type != 0});
    table->reader.failed |= reader.failed;
}

static void read_actions(ExceptionTable *table, uint64_t first)
{
    Reader reader = {table->reader.section, table->actions + first - 1, false};
    for (unsigned count = 0; !reader.failed; reader.failed |= ++count == ACTION_LIMIT) {
        int64_t filter = (int64_t)read_leb128(&reader, true);
        table->digest = digest_mix_number(table->digest, (uint64_t)filter);
        if (filter > 0)
            read_type(table, (uint64_t)filter);
        Reader allowed = {reader.section, table->types_end + ~(uint64_t)filter, false};
        for (uint64_t index = 0; filter < 0 && (index = read_leb128(&allowed, false));)
            read_type(table, index);

        uint64_t site = reader.address;
        uint64_t distance = read_leb128(&reader, true);
        if (!distance)
            break;
        reader.address = site + distance;
    }
    table->reader.failed |= reader.failed;
}

Digest unwind_read_exceptions(const ElfFile *file, const UnwindEntry *entry, GArray *landing_pads,
                              GArray *types)
{
    const ElfSection *section = elf_file_section_at(file, entry->exception_table);
    if (!section || !section->bytes)
        return DIGEST_UNKNOWN;
    ExceptionTable table = {.reader = {section, entry->exception_table, false}, .types = types};
    Reader *reader = &table.reader;
    unsigned base_encoding = (unsigned)read_fixed(reader, 1);
    uint64_t base = base_encoding == DW_EH_PE_omit ? entry->start : read_encoded(reader, base_encoding);
    table.type_encoding = (unsigned)read_fixed(reader, 1);
    if (table.type_encoding != DW_EH_PE_omit) {
        table.types_end = read_leb128(reader, false);
        table.types_end += reader->address;
    }
    unsigned site_encoding = (unsigned)read_fixed(reader, 1);
    table.actions = read_leb128(reader, false);
    table.actions += reader->address;
    table.digest = digest_mix_number(DIGEST_UNKNOWN, table.type_encoding);

    while (reader->address < table.actions && !reader->failed) {
        uint64_t site[4]; /* start, length, landing pad, action */
        for (int i = 0; i < 4; i++)
            site[i] = read_encoded(reader, i < 3 ? site_encoding : DW_EH_PE_uleb128);
        table.digest = digest_mix(table.digest, digest_bytes(site, sizeof site));
        uint64_t landing_pad = base + site[2];
        if (site[2])
            g_array_append_val(landing_pads, landing_pad);
        if (site[3])
            read_actions(&table, site[3]);
    }
    return reader->failed ? DIGEST_UNKNOWN : table.digest;
}
