/*
 * Divides the data into atoms and finds the addresses that it holds. Objects have symbols. The rest is
 * cut into pieces, at every address that something refers to.
 */
#include "core/image/stages.h"
#include "core/image/window.h"

typedef struct {
    uint64_t address;
    uint64_t read_end; /* if only loads refer to it, how far they read; else 0 */
    bool is_label;
} Cut;

typedef struct {
    Image *image;
    GArray *objects;  /* Atom, by address */
    GArray *pointers; /* Reference, by site */
    GArray *cuts;     /* Cut */
    GArray *tables;   /* uint64_t: the addresses of jump tables */
} Data;

/* Whether the linker or the loader fills it, so that its meaning is hashed and its bytes are not. */
static bool section_is_derived(const ElfSection *section)
{
    bool is_plain = section->type == SHT_PROGBITS || section->type == SHT_NOBITS ||
                    section->type == SHT_INIT_ARRAY || section->type == SHT_FINI_ARRAY ||
                    section->type == SHT_PREINIT_ARRAY;
    return !is_plain || section->flags & SHF_EXECINSTR || g_str_has_prefix(section->name, ".got") ||
           g_str_has_prefix(section->name, ".gcc_except_table") ||
           word_in(section->name, ".eh_frame .eh_frame_hdr .relro_padding .stapsdt.base");
}

/* The linker gathers any other section into an array, which code reads from end to end. */
static bool section_has_objects(const ElfSection *section)
{
    static const char *const prefixes[] = {".rodata", ".data", ".bss",     ".lrodata",
                                           ".ldata",  ".lbss", ".copyrel", ".dynbss"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(section->name, prefixes[i]))
            return true;
    return false;
}

static void add_cut(Data *data, Cut cut)
{
    g_array_append_val(data->cuts, cut);
}

static int compare_objects(gconstpointer left_atom, gconstpointer right_atom)
{
    const Atom *left = left_atom;
    const Atom *right = right_atom;
    if (left->start != right->start)
        return COMPARE(left->start, right->start);
    int by_file = strcmp(left->file, right->file);
    return by_file ? by_file : strcmp(left->symbol, right->symbol);
}

static void find_objects(Data *data)
{
    const ElfFile *elf = data->image->elf;
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(Atom));
    EACH (const ElfSection, section, elf->sections) {
        Atom whole = {
            .start = section->start, .size = section->size, .symbol = section->name, .file = "section"};
        if (!section_is_derived(section) && !section_has_objects(section))
            g_array_append_val(found, whole);
    }
    EACH (const ElfSymbol, symbol, elf->symbols) {
        const ElfSection *section = elf_file_section_at(elf, symbol->address);
        if (!symbol->defined || symbol->absolute || symbol->type > STT_OBJECT || !section ||
            !section_has_objects(section))
            continue;
        /* The C runtime gives this pointer no size, and every module has it. */
        uint64_t size = g_str_equal(symbol->name, "__dso_handle") ? 8 : symbol->size;
        size = MIN(size, section->start + section->size - symbol->address);
        Atom object = {.start = symbol->address, .size = size, .symbol = symbol->name, .file = symbol->file};
        if (size)
            g_array_append_val(found, object);
        else if (!g_str_has_prefix(symbol->name, ".L"))
            add_cut(data, (Cut){symbol->address, 0, true});
    }
    g_array_sort(found, compare_objects);

    /* Aliases and overlapping objects become one. */
    EACH (const Atom, object, found) {
        Atom *last = data->objects->len ? &g_array_index(data->objects, Atom, data->objects->len - 1) : NULL;
        if (last && object->start < last->start + last->size)
            last->size = MAX(last->size, object->start + object->size - last->start);
        else
            g_array_append_val(data->objects, *object);
    }
}

static bool holds_data(const Image *image, uint64_t address)
{
    const ElfSection *section = elf_file_section_at(image->elf, address);
    return section && !section_is_derived(section);
}

static void add_pointer(Data *data, Reference pointer)
{
    imports_resolve(data->image, &pointer);
    g_array_append_val(data->pointers, pointer);
    if (pointer.atom == NO_ATOM)
        add_cut(data, (Cut){.address = pointer.target});
}

static Reference pointer_at(uint64_t site, uint8_t width, uint64_t target)
{
    return (Reference){
        .site = site, .target = target, .atom = NO_ATOM, .kind = REFERENCE_POINTER, .width = width};
}

static bool is_pointer_value(const Image *image, uint64_t value)
{
    if (value > UINT32_MAX || value < image->text_start)
        return false;
    if (value < image->text_end)
        return image_marked(image, value, TEXT_INSTRUCTION) || image_code_at(image, value - 1) != NO_ATOM ||
               (elf_file_section_at(image->elf, value) && image_code_at(image, value) == NO_ATOM);
    return elf_file_section_at(image->elf, value) || elf_file_section_at(image->elf, value - 1);
}

/* At a fixed address pointers have no relocations. One in a packed struct can start at any byte. */
static void guess_pointers(Data *data, const ElfSection *section)
{
    const Image *image = data->image;
    for (uint64_t offset = 0; offset + 8 <= section->size; offset++) {
        uint64_t value = (uint64_t)x86_field(section->bytes + offset, 8);
        uint64_t site = section->start + offset;
        bool is_low_data =
            value < image->text_start && value <= UINT32_MAX && holds_data(image, value); /* lld's order */
        if (!value || !(is_low_data || is_pointer_value(image, value)) ||
            elf_file_relocation_at(image->elf, site))
            continue;
        add_pointer(data, pointer_at(site, 8, value));
        offset += 7;
    }
}

static void find_pointers(Data *data)
{
    Image *image = data->image;
    EACH (const ElfRelocation, relocation, image->elf->relocations) {
        if (!holds_data(image, relocation->site))
            continue;
        /* A copy of a library's data leads to its import, also when it is only watched. */
        bool is_copy = relocation->type == R_X86_64_COPY;
        Reference pointer = pointer_at(relocation->site, is_copy ? 0 : 8, is_copy ? relocation->site : 0);
        if (!is_copy)
            imports_resolve_relocation(image, relocation, &pointer);
        add_pointer(data, pointer);
    }
    EACH (const ElfSection, section, image->elf->sections)
        if (image->elf->fixed_address && section->bytes && !section_is_derived(section))
            guess_pointers(data, section);
}

static void cut_at_code_references(Data *data)
{
    const Image *image = data->image;
    EACH (const Reference, reference, image->references) {
        uint64_t read_end =
            reference->kind == REFERENCE_ACCESS ? reference->target + reference->access_size : 0;
        if (reference->atom == NO_ATOM && reference->kind != REFERENCE_BRANCH)
            add_cut(data, (Cut){reference->target, read_end, false});
    }
}

static const Atom *object_at(const Data *data, uint64_t address)
{
    guint next = array_upper_bound(data->objects, address);
    const Atom *object = next ? &g_array_index(data->objects, Atom, next - 1) : NULL;
    return object && address - object->start < object->size ? object : NULL;
}

/* Where a table that starts at `address` ends at the latest. */
static uint64_t table_limit(const Data *data, GArray *known_cuts, const ElfSection *section, uint64_t address)
{
    const Atom *object = object_at(data, address);
    if (object)
        return object->start == address ? address + object->size : address;
    uint64_t limit = section->start + section->size;
    guint next = array_upper_bound(data->objects, address);
    if (next < data->objects->len)
        limit = MIN(limit, g_array_index(data->objects, Atom, next).start);
    next = array_upper_bound(known_cuts, address);
    return next < known_cuts->len ? MIN(limit, g_array_index(known_cuts, Cut, next).address) : limit;
}

static bool is_case_of(const Image *image, const Atom *function, uint64_t target)
{
    if (target == function->start + function->size)
        return true;
    uint32_t index = image_marked(image, target, TEXT_INSTRUCTION) ? image_code_at(image, target) : NO_ATOM;
    return index != NO_ATOM &&
           (image_atom(image, index) == function || image_atom(image, index)->kind == ATOM_FRAGMENT);
}

static bool is_other_data(const Data *data, uint64_t target, uint64_t table, uint64_t limit)
{
    const ElfSection *section = elf_file_section_at(data->image->elf, target);
    return section && !section_is_derived(section) && section->bytes && (target < table || target >= limit);
}

/* reltable.FUNCTION in clang 14, and TABLE.rel in clang 19. */
static bool is_named_as_offsets(const char *symbol)
{
    return strstr(symbol, "reltable") || g_str_has_suffix(symbol, ".rel") || strstr(symbol, ".rel.");
}

/* Jump tables, and clang's tables of strings, hold offsets from their own start and have no relocations. */
static void find_offset_table(Data *data, GArray *known_cuts, uint32_t index, uint64_t table)
{
    const Image *image = data->image;
    Atom *function = image_atom(image, index);
    const ElfSection *section = elf_file_section_at(image->elf, table);
    if (!section || section->flags & SHF_WRITE || section_is_derived(section) || table % 4)
        return;
    uint64_t limit = table_limit(data, known_cuts, section, table);
    bool is_jump_table = is_case_of(image, function, table_entry_target(image, table, table));
    const Atom *object = object_at(data, table);
    if (!is_jump_table && (object ? !is_named_as_offsets(object->symbol) : !function->adds_offsets))
        return;

    uint64_t end = table;
    for (; end + 4 <= limit; end += 4) {
        uint64_t target = table_entry_target(image, table, end);
        if (is_jump_table ? !is_case_of(image, function, target) : !is_other_data(data, target, table, limit))
            break;
        /* If these are plain numbers after all, two that lead into the same zeros would hash alike. */
        function->opaque |= !is_jump_table && !object && elf_file_is_zero(image->elf, target - 1, target + 1);
    }
    for (uint64_t site = table; site < end; site += 4)
        add_pointer(data, pointer_at(site, 4, table_entry_target(image, table, site)));
    if (is_jump_table)
        g_array_append_val(data->tables, table);
}

static void find_offset_tables(Data *data)
{
    const Image *image = data->image;
    g_array_sort(data->cuts, compare_leading_numbers);
    g_autoptr(GArray) known_cuts = g_array_copy(data->cuts);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < image->code_count; i++) {
        EACH_REFERENCE (reference, image, image_atom(image, i)) {
            guint before = data->pointers->len;
            if (reference->kind != REFERENCE_ADDRESS || reference->atom != NO_ATOM ||
                g_hash_table_contains(seen, GSIZE_TO_POINTER(reference->target)) ||
                window_only_passes_on(image, reference->site - reference->lead))
                continue;
            find_offset_table(data, known_cuts, i, reference->target);
            if (data->pointers->len > before)
                g_hash_table_add(seen, GSIZE_TO_POINTER(reference->target));
        }
    }
}

static void merge_cuts(Data *data)
{
    g_array_sort(data->cuts, compare_leading_numbers);
    guint count = 0;
    EACH (const Cut, cut, data->cuts) {
        Cut *last = count ? &g_array_index(data->cuts, Cut, count - 1) : NULL;
        if (last && last->address == cut->address) {
            last->read_end = last->read_end && cut->read_end ? MAX(last->read_end, cut->read_end) : 0;
            last->is_label |= cut->is_label;
        } else {
            g_array_index(data->cuts, Cut, count++) = *cut;
        }
    }
    g_array_set_size(data->cuts, count);
}

static void add_atom(Data *data, Atom atom, const ElfSection *section)
{
    atom.owner = NO_ATOM;
    atom.writable = section->flags & SHF_WRITE && !g_str_has_prefix(section->name, ".data.rel.ro");
    guint table = array_upper_bound(data->tables, atom.start);
    atom.is_jump_table = table && g_array_index(data->tables, uint64_t, table - 1) == atom.start;
    g_array_append_val(data->image->atoms, atom);
}

static void add_pieces(Data *data, const ElfSection *section, uint64_t start, uint64_t end)
{
    GArray *cuts = data->cuts;
    guint next = array_upper_bound(cuts, start);
    bool after_label = next && g_array_index(cuts, Cut, next - 1).address == start &&
                       g_array_index(cuts, Cut, next - 1).is_label;
    for (; start < end; next++) {
        const Cut *cut = next < cuts->len ? &g_array_index(cuts, Cut, next) : &(Cut){.address = UINT64_MAX};
        uint64_t following = next + 1 < cuts->len ? MIN(g_array_index(cuts, Cut, next + 1).address, end) : end;
        /* A load that leaves bytes unread behind it reads from the middle of something larger. */
        if (cut->address < end && cut->read_end &&
            !elf_file_is_zero(data->image->elf, cut->read_end, following))
            continue;
        Atom piece = {.start = start, .size = MIN(cut->address, end) - start, .file = "", .kind = ATOM_PIECE};
        piece.keeps_zeros = after_label && cut->is_label && cut->address <= end;
        add_atom(data, piece, section);
        start += piece.size;
        after_label = cut->is_label;
    }
}

static void divide_section(Data *data, const ElfSection *section)
{
    uint64_t covered = section->start;
    uint64_t end = section->start + section->size;
    for (guint i = covered ? array_upper_bound(data->objects, covered - 1) : 0; i < data->objects->len; i++) {
        Atom object = g_array_index(data->objects, Atom, i);
        if (object.start >= end)
            break;
        object.kind = ATOM_OBJECT;
        add_pieces(data, section, covered, object.start);
        add_atom(data, object, section);
        covered = object.start + object.size;
    }
    add_pieces(data, section, covered, end);
}

static void attach_pointers(Data *data)
{
    Image *image = data->image;
    g_array_sort(data->pointers, compare_leading_numbers);
    guint next = 0;
    for (uint32_t i = image->data_first; i < image->atoms->len; i++) {
        Atom *atom = image_atom(image, i);
        atom->first_reference = image->references->len;
        for (; next < data->pointers->len &&
               g_array_index(data->pointers, Reference, next).site < atom->start + atom->size;
             next++)
            g_array_append_val(image->references, g_array_index(data->pointers, Reference, next));
        atom->reference_count = image->references->len - atom->first_reference;
    }
}

void data_find(Image *image)
{
    g_autoptr(GArray) objects = g_array_new(false, false, sizeof(Atom));
    g_autoptr(GArray) pointers = g_array_new(false, false, sizeof(Reference));
    g_autoptr(GArray) cuts = g_array_new(false, false, sizeof(Cut));
    g_autoptr(GArray) tables = g_array_new(false, false, sizeof(uint64_t));
    Data data = {image, objects, pointers, cuts, tables};
    find_objects(&data);
    cut_at_code_references(&data);
    find_pointers(&data);
    find_offset_tables(&data);
    merge_cuts(&data);
    g_array_sort(tables, compare_leading_numbers);

    image->data_first = image->atoms->len;
    EACH (const ElfSection, section, image->elf->sections)
        if (!section_is_derived(section))
            divide_section(&data, section);
    attach_pointers(&data);
}
