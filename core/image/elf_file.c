#include "core/image/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    SECTION_RELR = 19,
    SECTION_ANDROID_REL = 0x60000001,
    SECTION_ANDROID_RELA = 0x60000002,
    VERSION_INDEX = 0x7fff,
    ADDRESS_BITS = 47
};

static const char *text_at(const ElfFile *file, size_t table, size_t offset)
{
    const char *text = elf_strptr(file->handle, table, offset);
    return text ? text : "";
}

/* The content of the first section of a type, or NULL. */
static Elf_Data *find_table(const ElfFile *file, uint32_t type, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->handle, section));)
        if (gelf_getshdr(section, header) && header->sh_type == type)
            return elf_getdata(section, NULL);
    return NULL;
}

static bool is_loaded_as_told(const ElfFile *file, const ElfSection *section)
{
    EACH (const GElf_Phdr, segment, file->segments) {
        uint64_t offset = section->start - segment->p_vaddr;
        uint64_t size = section->bytes ? segment->p_filesz : segment->p_memsz;
        if (segment->p_type == PT_LOAD && offset <= size && section->size <= size - offset &&
            (!section->bytes || section->bytes == file->bytes + segment->p_offset + offset) &&
            (segment->p_flags & PF_X || !(section->flags & SHF_EXECINSTR)))
            return true;
    }
    return false;
}

/* The loader goes by the segments alone, so sections that disagree with them say nothing of what runs. */
static bool sections_are_sound(const ElfFile *file)
{
    uint64_t end = 0;
    uint64_t bytes = 0;
    EACH (const ElfSection, section, file->sections) {
        bytes += section->bytes ? section->size : 0;
        if (section->start < end || bytes > file->size || !is_loaded_as_told(file, section))
            return false;
        end = section->start + section->size;
    }
    return true;
}

static void read_sections(ElfFile *file)
{
    size_t names = 0;
    elf_getshdrstrndx(file->handle, &names);
    GElf_Shdr header;
    for (Elf_Scn *handle = NULL;
         (handle = elf_nextscn(file->handle, handle)) && gelf_getshdr(handle, &header);) {
        bool has_bytes = header.sh_type != SHT_NOBITS;

        bool takes_addresses = header.sh_flags & SHF_ALLOC && (has_bytes || !(header.sh_flags & SHF_TLS));
        if (!takes_addresses || !header.sh_size)
            continue;
        ElfSection section = {header.sh_addr,
                              header.sh_size,
                              has_bytes ? file->bytes + MIN(header.sh_offset, file->size) : NULL,
                              text_at(file, names, header.sh_name),
                              header.sh_flags,
                              header.sh_type,
                              handle};
        g_array_append_val(file->sections, section);
    }
    g_array_sort(file->sections, compare_leading_numbers);
    if (!sections_are_sound(file))
        g_array_set_size(file->sections, 0);
}

static void read_symbols(const ElfFile *file, uint32_t type, GArray *symbols)
{
    GElf_Shdr header;
    Elf_Data *table = find_table(file, type, &header);
    const char *source = "";
    GElf_Sym entry;
    for (int i = 0; table && gelf_getsym(table, i, &entry); i++) {
        ElfSymbol symbol = {.address = entry.st_value,
                            .size = entry.st_size,
                            .name = text_at(file, header.sh_link, entry.st_name),
                            .version = "",
                            .type = GELF_ST_TYPE(entry.st_info),
                            .binding = GELF_ST_BIND(entry.st_info),
                            .defined = entry.st_shndx != SHN_UNDEF,
                            .absolute = entry.st_shndx == SHN_ABS};
        if (symbol.type == STT_FILE)
            source = symbol.name;
        bool is_static = symbol.binding == STB_LOCAL && GELF_ST_VISIBILITY(entry.st_other) == STV_DEFAULT;
        symbol.file = is_static ? source : "";
        g_array_append_val(symbols, symbol);
    }
}

static GHashTable *read_version_names(const ElfFile *file)
{
    GHashTable *names = g_hash_table_new(NULL, NULL);
    GElf_Shdr header;
    Elf_Data *table = find_table(file, SHT_GNU_verdef, &header);
    GElf_Verdef definition = {.vd_next = 1};
    GElf_Verdaux name;
    int left = VERSION_INDEX; /* the entries may lead round in a circle */
    for (unsigned at = 0;
         table && definition.vd_next && left-- > 0 && gelf_getverdef(table, (int)at, &definition);
         at += definition.vd_next)
        if (!(definition.vd_flags & VER_FLG_BASE) &&
            gelf_getverdaux(table, (int)(at + definition.vd_aux), &name))
            g_hash_table_insert(names, GUINT_TO_POINTER(definition.vd_ndx),
                                (gpointer)text_at(file, header.sh_link, name.vda_name));

    table = find_table(file, SHT_GNU_verneed, &header);
    GElf_Verneed library = {.vn_next = 1};
    for (unsigned at = 0; table && library.vn_next && left-- > 0 && gelf_getverneed(table, (int)at, &library);
         at += library.vn_next) {
        GElf_Vernaux need = {.vna_next = 1};
        for (unsigned next = at + library.vn_aux;
             need.vna_next && left-- > 0 && gelf_getvernaux(table, (int)next, &need); next += need.vna_next)
            g_hash_table_insert(names, GUINT_TO_POINTER(need.vna_other),
                                (gpointer)text_at(file, header.sh_link, need.vna_name));
    }
    return names;
}

static void read_dynamic(ElfFile *file)
{
    GElf_Shdr header;
    Elf_Data *table = find_table(file, SHT_DYNAMIC, &header);
    GElf_Dyn entry;
    for (int i = 0; table && gelf_getdyn(table, i, &entry) && entry.d_tag != DT_NULL; i++)
        g_array_append_val(file->dynamic, entry);
    file->dynamic_strings = table ? header.sh_link : 0;

    read_symbols(file, SHT_DYNSYM, file->dynamic_symbols);
    g_autoptr(GHashTable) names = read_version_names(file);
    table = find_table(file, SHT_GNU_versym, &header);
    GElf_Versym index = 0;
    for (guint i = 0; table && i < file->dynamic_symbols->len && gelf_getversym(table, (int)i, &index); i++) {
        const char *name = g_hash_table_lookup(names, GUINT_TO_POINTER(index & VERSION_INDEX));
        g_array_index(file->dynamic_symbols, ElfSymbol, i).version = name ? name : "";
    }
}

ElfFile *elf_file_open(const char *path, GError **error)
{
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) {
        error_set(error, ERROR_MISSING, "cannot open %s: %s", path, g_strerror(errno));
        return NULL;
    }
    g_autoptr(ElfFile) file = g_new0(ElfFile, 1);
    file->segments = g_array_new(false, false, sizeof(GElf_Phdr));
    file->sections = g_array_new(false, false, sizeof(ElfSection));
    file->dynamic = g_array_new(false, false, sizeof(GElf_Dyn));
    file->dynamic_symbols = g_array_new(false, false, sizeof(ElfSymbol));
    file->symbols = g_array_new(false, false, sizeof(ElfSymbol));
    file->relocations = g_array_new(false, false, sizeof(ElfRelocation));

    elf_version(EV_CURRENT);
    file->handle = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    file->bytes = (const uint8_t *)elf_rawfile(file->handle, &file->size);
    elf_cntl(file->handle, ELF_C_FDDONE);
    close(descriptor);

    GElf_Ehdr header;
    if (!file->bytes || !gelf_getehdr(file->handle, &header) || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_machine != EM_X86_64 || (header.e_type != ET_EXEC && header.e_type != ET_DYN)) {
        error_set(error, ERROR_DAMAGED, "%s is not an x86-64 program or library", path);
        return NULL;
    }
    file->entry = header.e_entry;
    file->fixed_address = header.e_type == ET_EXEC;
    GElf_Phdr segment;
    for (int i = 0; i < header.e_phnum && gelf_getphdr(file->handle, i, &segment); i++)
        if (segment.p_offset <= file->size && segment.p_filesz <= file->size - segment.p_offset &&
            segment.p_filesz <= segment.p_memsz && (segment.p_vaddr | segment.p_memsz) >> ADDRESS_BITS == 0)
            g_array_append_val(file->segments, segment);
    read_sections(file);
    read_dynamic(file);
    return g_steal_pointer(&file);
}

void elf_file_free(ElfFile *file)
{
    if (!file)
        return;
    GArray *arrays[] = {file->segments,        file->sections, file->dynamic,
                        file->dynamic_symbols, file->symbols,  file->relocations};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    elf_end(file->handle);
    g_free(file);
}

static void read_rela(ElfFile *file, const ElfSection *section)
{
    Elf_Data *table = elf_getdata(section->handle, NULL);
    GElf_Rela entry;
    for (int i = 0; table && gelf_getrela(table, i, &entry); i++) {
        size_t index = GELF_R_SYM(entry.r_info);
        bool has_symbol = index && index < file->dynamic_symbols->len;
        ElfRelocation relocation = {entry.r_offset, (uint64_t)entry.r_addend,
                                    has_symbol ? &g_array_index(file->dynamic_symbols, ElfSymbol, index) : NULL,
                                    (uint32_t)GELF_R_TYPE(entry.r_info)};
        if (relocation.type != R_X86_64_NONE)
            g_array_append_val(file->relocations, relocation);
    }
}

static void add_packed_relocation(ElfFile *file, uint64_t site)
{
    const uint8_t *bytes = elf_file_bytes_at(file, site, 8);
    ElfRelocation relocation = {.site = site, .type = R_X86_64_RELATIVE};
    if (!bytes)
        return;
    memcpy(&relocation.addend, bytes, 8);
    g_array_append_val(file->relocations, relocation);
}

/* An even entry is a site. An odd one is a bitmap of the 63 words that come next. */
static void read_relr(ElfFile *file, const ElfSection *section)
{
    uint64_t next = 0;
    for (uint64_t at = 0; at + 8 <= section->size; at += 8) {
        uint64_t entry = 0;
        memcpy(&entry, section->bytes + at, 8);
        if (!(entry & 1)) {
            add_packed_relocation(file, entry);
            next = entry + 8;
            continue;
        }
        for (unsigned bit = 1; bit < 64; bit++, next += 8)
            if (entry >> bit & 1)
                add_packed_relocation(file, next);
    }
}

void elf_file_read_symbols(ElfFile *file)
{
    read_symbols(file, SHT_SYMTAB, file->symbols);
}

void elf_file_read_relocations(ElfFile *file)
{
    EACH (const ElfSection, section, file->sections) {
        if (section->type == SHT_RELA)
            read_rela(file, section);
        else if (section->type == SECTION_RELR)
            read_relr(file, section);
        else if (section->type == SHT_REL || section->type == SECTION_ANDROID_REL ||
                 section->type == SECTION_ANDROID_RELA)
            file->has_unknown_relocations = true;
    }
    g_array_sort(file->relocations, compare_leading_numbers);
}

const ElfSection *elf_file_section_at(const ElfFile *file, uint64_t address)
{
    guint next = array_upper_bound(file->sections, address);
    const ElfSection *section = next ? &g_array_index(file->sections, ElfSection, next - 1) : NULL;
    return section && address - section->start < section->size ? section : NULL;
}

const ElfSection *elf_file_section_named(const ElfFile *file, const char *name)
{
    EACH (const ElfSection, section, file->sections)
        if (g_str_equal(section->name, name))
            return section;
    return NULL;
}

const uint8_t *elf_file_bytes_at(const ElfFile *file, uint64_t address, uint64_t size)
{
    const ElfSection *section = elf_file_section_at(file, address);
    if (!section || !section->bytes || size > section->size - (address - section->start))
        return NULL;
    return section->bytes + (address - section->start);
}

bool elf_file_is_zero(const ElfFile *file, uint64_t start, uint64_t end)
{
    const uint8_t *bytes = start < end ? elf_file_bytes_at(file, start, end - start) : NULL;
    return !bytes || (!bytes[0] && !memcmp(bytes, bytes + 1, end - start - 1));
}

const ElfRelocation *elf_file_relocation_at(const ElfFile *file, uint64_t site)
{
    guint next = array_upper_bound(file->relocations, site);
    const ElfRelocation *relocation = next ? &g_array_index(file->relocations, ElfRelocation, next - 1) : NULL;
    return relocation && relocation->site == site ? relocation : NULL;
}

const GElf_Dyn *elf_file_dynamic(const ElfFile *file, int64_t tag)
{
    EACH (const GElf_Dyn, entry, file->dynamic)
        if (entry->d_tag == tag)
            return entry;
    return NULL;
}

const char *elf_file_dynamic_text(const ElfFile *file, const GElf_Dyn *entry)
{
    return entry ? text_at(file, file->dynamic_strings, entry->d_un.d_val) : "";
}
