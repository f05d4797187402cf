#include "core/image/watch.h"

#include "core/framework/framework.h"
#include "core/image/strings.h"
#include "core/image/x86/registers.h"

enum {
    BEFORE = 64,
    AFTER_POINTER = 64,
    AFTER_INDEXED = 1024,
    LONGEST_LITERAL = 256,
    LONGEST_SPELLED_LITERAL = 4096
};

typedef struct {
    const Image *image;
    const Units *units;
    GArray *atoms;
} Watch;

/* No source can name it. */
static bool is_the_compilers(const Image *image, const Atom *atom)
{
    return atom->is_jump_table || atom->is_location || atom->only_registers || atom_lists_calls_at_load(atom) ||
           (atom->kind == ATOM_PIECE && atom->writable && atom->reference_count && atom->owner != NO_ATOM &&
            image_atom(image, atom->owner)->only_instruments);
}

static bool is_table(const Image *image, const Atom *atom)
{
    if (is_the_compilers(image, atom))
        return false;
    if (atom->kind == ATOM_OBJECT)
        return true;
    return !atom->is_text &&
           (atom->reference_count || !elf_file_is_zero(image->elf, atom->start, atom->start + atom->size));
}

bool watch_covers(const Image *image, WatchRange range, const Atom *atom)
{
    bool is_orphan = atom->owner == NO_ATOM && !atom->exported;
    /* Nothing indexes these from afar: the compiler makes them, and knows each place that it needs. */
    if (atom->is_operand ||
        (atom->kind == ATOM_OBJECT && symbol_matches_any(atom->symbol, PATTERNS("_ZT*", "_ZGV*"))))
        return false;
    if (atom->kind == ATOM_OBJECT && atom->size == sizeof(void *) && atom->reference_count)
        return false; /* one pointer is no table */
    return (range == WATCH_TABLES || (range == WATCH_ORPHANS && is_orphan)) && is_table(image, atom);
}

/* Padding and a lone NUL are known only by how many there are, and that changes as things move. */
static void add(Watch *watch, uint32_t index)
{
    const Atom *atom = image_atom(watch->image, index);
    if (is_the_compilers(watch->image, atom))
        return;
    bool is_filler = atom->size == 1 || (atom->owner == NO_ATOM && !atom->reference_count);
    if (atom->kind != ATOM_PIECE || !is_filler ||
        !elf_file_is_zero(watch->image->elf, atom->start, atom->start + atom->size))
        g_array_append_val(watch->atoms, index);
}

/* Watches the tables that overlap the span around an address in the atom `index`. */
static void add_around(Watch *watch, uint32_t index, uint64_t address, uint64_t before, uint64_t after)
{
    const Image *image = watch->image;
    for (uint32_t i = index; i-- > image->data_first &&
                             image_atom(image, i)->start + image_atom(image, i)->size + before > address;)
        if (before > 1 ? is_table(image, image_atom(image, i)) : image_atom(image, i)->kind == ATOM_OBJECT)
            add(watch, i);
    for (uint32_t i = index + 1; i < image->atoms->len && image_atom(image, i)->start <= address + after; i++)
        if (is_table(image, image_atom(image, i)) ||
            image_atom(image, i)->start <= address + MIN(after, AFTER_POINTER) / 8)
            add(watch, i);
}

/* The compile unit of the code that first refers to an atom, directly or through data; or -1. */
static int unit_of(const Watch *watch, const Atom *atom)
{
    enum { LONGEST_CHAIN = 8 };
    for (int i = 0; i < LONGEST_CHAIN && !atom_is_code(atom) && atom->owner != NO_ATOM; i++) {
        int unit = *atom->file ? units_named(watch->units, atom->file) : -1;
        if (unit >= 0)
            return unit;
        atom = image_atom(watch->image, atom->owner);
    }
    return atom_is_code(atom) ? units_at(watch->units, atom->start) : -1;
}

/* Whether two neighbours can be parts of one literal or table, of the compile unit `unit`. */
static bool may_be_joined(const Watch *watch, const Atom *first, const Atom *other, int unit)
{
    const Atom *inner = other > first ? other - 1 : other + 1;
    return other->kind == ATOM_PIECE && !other->is_jump_table && !other->is_location &&
           MIN(other, inner)->start + MIN(other, inner)->size == MAX(other, inner)->start &&
           (first->reference_count || !other->reference_count) &&
           (unit < 0 || other->owner == first->owner || unit_of(watch, other) < 0 ||
            unit_of(watch, other) == unit);
}

/* A reference into a literal that holds a NUL, or into a table, cuts it in pieces that look like separate ones.
 */
static void add_rest_of_literal(Watch *watch, const Atom *from, uint32_t index)
{
    const Image *image = watch->image;
    const Atom *first = image_atom(image, index);
    const uint8_t *bytes = elf_file_bytes_at(image->elf, first->start, first->size);
    bool is_whole_string = first->is_text && first->size > 2 && bytes[1] && !bytes[first->size - 1];
    if (is_whole_string && watch->units->no_source_spells_nul && !image->has_rust)
        return;
    int unit = unit_of(watch, from);
    bool spells_nul = unit >= 0 && !image->has_rust && units_spell_nul(watch->units, unit);
    uint64_t reach = first->reference_count ? LONGEST_LITERAL / 4 : LONGEST_LITERAL;
    reach = spells_nul && !first->reference_count ? LONGEST_SPELLED_LITERAL : reach;

    for (uint32_t i = index + 1;
         i < image->atoms->len && may_be_joined(watch, first, image_atom(image, i), unit); i++) {
        bool is_table_of_numbers = !first->is_text && !image_atom(image, i)->is_text && !first->reference_count;
        if (image_atom(image, i)->start - first->start - first->size >=
            (is_table_of_numbers ? LONGEST_SPELLED_LITERAL : reach))
            break;
        add(watch, i);
    }
    /* Reading backwards is rare, and a source that spells no NUL has no string in which to do it. */
    if (unit >= 0 && !spells_nul && first->is_text)
        return;
    for (uint32_t i = index; i-- > image->data_first &&
                             may_be_joined(watch, first, image_atom(image, i), spells_nul ? -1 : unit);) {
        add(watch, i);
        if (!spells_nul || unit_of(watch, image_atom(image, i)) != unit ||
            first->start - image_atom(image, i)->start >= reach)
            break;
    }
}

/* One character may be a whole narrow string or the start of a wide one, and Rust's have no terminator. */
static void add_rest_of_string(Watch *watch, uint32_t index)
{
    const Image *image = watch->image;
    const Atom *piece = image_atom(image, index);
    unsigned width = strings_open_width(image, piece);
    uint64_t end = width ? strings_end(image, piece, width) : 0;
    while (++index < image->atoms->len && image_atom(image, index)->start < end)
        add(watch, index);
}

/* In Rust's data, a pointer to text has its length after it. */
static bool add_counted_string(Watch *watch, const Atom *from, const Reference *reference)
{
    const Image *image = watch->image;
    const Atom *piece = image_atom(image, reference->atom);
    bool has_room = image->has_rust && !atom_is_code(from) && piece->is_text &&
                    reference->site + 16 <= from->start + from->size;
    const uint8_t *count = has_room && !elf_file_relocation_at(image->elf, reference->site + 8)
                               ? elf_file_bytes_at(image->elf, reference->site + 8, 8)
                               : NULL;
    uint64_t length = count ? (uint64_t)x86_field(count, 8) : 0;
    const uint8_t *text = length && length <= LONGEST_SPELLED_LITERAL
                              ? elf_file_bytes_at(image->elf, reference->target, length)
                              : NULL;
    if (!text || !g_utf8_validate_len((const char *)text, length, NULL))
        return false;
    for (uint32_t i = reference->atom + 1;
         i < image->atoms->len && image_atom(image, i)->start < reference->target + length; i++)
        add(watch, i);
    return true;
}

/* Whether source code would take this very address: the start of something, or a vtable's address point. */
static bool is_natural(const Atom *target, uint64_t address)
{
    if (target->kind == ATOM_OBJECT)
        return address == target->start || g_str_has_prefix(target->symbol, "_ZT");
    return address == target->start;
}

static bool follows_terminator(const Image *image, const Atom *piece)
{
    return piece[-1].kind != ATOM_PIECE || elf_file_is_zero(image->elf, piece->start - 1, piece->start);
}

static bool is_pointer(const Image *image, const Atom *from, const Reference *reference)
{
    if (reference->kind != REFERENCE_ADDRESS)
        return reference->kind == REFERENCE_POINTER;
    return x86_address_is_pointer(image_code(image, from), reference->site - reference->lead);
}

static WatchRange watch_reference(Watch *watch, const Atom *from, const Reference *reference)
{
    const Image *image = watch->image;
    const Atom *target = reference->atom == NO_ATOM ? NULL : image_atom(image, reference->atom);
    if (!target || reference->atom < image->data_first) {
        bool is_meant = target && reference->kind != REFERENCE_INDEXED &&
                        (target->kind == ATOM_IMPORT || target == from || target->start == reference->target);
        return is_meant || is_pointer(image, from, reference) ? WATCH_NEAR : WATCH_TABLES;
    }
    if (target->is_jump_table || target->is_location || target->only_registers)
        return WATCH_NEAR;
    /* Unoptimized code adds the distance to a vtable's address point itself. */
    if (target->kind == ATOM_OBJECT && reference->target == target->start &&
        g_str_has_prefix(target->symbol, "_ZTV"))
        return WATCH_NEAR;
    if (add_counted_string(watch, from, reference))
        return WATCH_NEAR;
    if (target->kind == ATOM_PIECE) {
        add_rest_of_literal(watch, from, reference->atom);
        add_rest_of_string(watch, reference->atom);
    }

    bool natural = is_natural(target, reference->target);
    if (is_pointer(image, from, reference)) {
        /* It may point just past the object before it, or one element before the next. */
        bool may_be_biased = !natural || (target->kind == ATOM_PIECE &&
                                          (!target->is_text || target->size <= 8) && !is_table(image, target));
        add_around(watch, reference->atom, reference->target, 1, may_be_biased ? AFTER_POINTER : 0);
        return WATCH_NEAR;
    }
    add_around(watch, reference->atom, reference->target, BEFORE, AFTER_INDEXED);
    if (target->kind == ATOM_PIECE)
        natural = natural && follows_terminator(image, target) &&
                  !elf_file_is_zero(image->elf, target->start, target->start + target->size);
    return natural && reference->kind != REFERENCE_INDEXED ? WATCH_ORPHANS : WATCH_TABLES;
}

WatchRange watch_neighbours(const Image *image, const Units *units, uint32_t index, GArray *atoms)
{
    Watch watch = {image, units, atoms};
    const Atom *from = image_atom(image, index);
    WatchRange range = WATCH_NEAR;
    /* Until glibc 2.34 every program has this loop over its constructors. */
    if (!g_strcmp0(from->symbol, "__libc_csu_init") || from->is_location)
        return range;
    /* Rust's own libraries come compiled. Their data changes only together with all their code. */
    int unit = image->has_rust && atom_is_code(from) ? units_at(units, from->start) : -1;
    if (unit >= 0 && symbol_matches_any(units->paths->pdata[unit], PATTERNS("/rustc/*", "/rust/deps/*")))
        return range;
    EACH_REFERENCE (reference, image, from) {
        bool may_stray = reference->kind == REFERENCE_ADDRESS || reference->kind == REFERENCE_INDEXED ||
                         reference->kind == REFERENCE_POINTER;
        WatchRange wider =
            may_stray && !reference->report_only ? watch_reference(&watch, from, reference) : WATCH_NEAR;
        range = MAX(range, wider);
    }
    /* A test framework's code knows none of the project's tables. */
    const Framework *owner = range && from->symbol ? framework_owning(from->symbol) : NULL;
    return owner && owner != &runtime_framework ? WATCH_NEAR : range;
}
