/* Binds each reference to the atom in which it lands. */
#include "core/image/stages.h"

static uint32_t atom_at(const Image *image, uint64_t address)
{
    bool in_text = address >= image->text_start && address < image->text_end;
    uint32_t index = in_text ? image_code_at(image, address) : NO_ATOM;
    return index != NO_ATOM ? index : image_data_at(image, address);
}

static bool refers_to(const Image *image, const Atom *from, const Atom *target)
{
    EACH_REFERENCE (reference, image, from)
        if (reference->atom == NO_ATOM ? reference->target - target->start < target->size
                                       : image_atom(image, reference->atom) == target)
            return true;
    return false;
}

static bool is_padding(const Image *image, const Atom *atom)
{
    enum { LARGEST_ALIGNMENT = 64 };
    return atom->kind == ATOM_PIECE && !atom->reference_count && atom->size < LARGEST_ALIGNMENT &&
           elf_file_is_zero(image->elf, atom->start, atom->start + atom->size);
}

/* An address at or just past the end of something belongs to that, when nothing else explains it. */
static uint32_t landing_atom(const Image *image, const Atom *from, const Reference *reference)
{
    uint32_t index = atom_at(image, reference->target);
    if (reference->kind == REFERENCE_ACCESS || !reference->target)
        return index;
    if (index != NO_ATOM && reference->kind == REFERENCE_BRANCH)
        return index;
    bool ends_function =
        from->is_jump_table && from->owner < image->code_count &&
        reference->target == image_atom(image, from->owner)->start + image_atom(image, from->owner)->size;
    if (ends_function)
        return from->owner;
    if (index != NO_ATOM && !is_padding(image, image_atom(image, index)))
        return index;

    uint32_t before = atom_at(image, reference->target - 1);
    if (index == NO_ATOM || before == NO_ATOM)
        return index == NO_ATOM ? before : index;
    const Atom *previous = image_atom(image, before);
    return refers_to(image, from, previous) || (previous->kind == ATOM_OBJECT && previous->writable) ? before
                                                                                                     : index;
}

static bool is_text(const Image *image, const Atom *piece)
{
    const uint8_t *bytes = elf_file_bytes_at(image->elf, piece->start, piece->size);
    if (!bytes || piece->reference_count || piece->writable)
        return false;
    uint64_t length = 0;
    while (length < piece->size &&
           (bytes[length] >= ' ' || g_ascii_isspace(bytes[length]) || bytes[length] == '\033'))
        length++;
    return elf_file_is_zero(image->elf, piece->start + length, piece->start + piece->size);
}

void references_bind(Image *image)
{
    for (uint32_t i = image->data_first; i < image->atoms->len; i++) {
        Atom *atom = image_atom(image, i);
        atom->is_text = atom->kind == ATOM_PIECE && is_text(image, atom);
    }
    for (uint32_t i = 0; i < image->atoms->len; i++) {
        const Atom *from = image_atom(image, i);
        EACH_REFERENCE (reference, image, from) {
            if (reference->atom == NO_ATOM)
                reference->atom = landing_atom(image, from, reference);
            if (reference->atom == NO_ATOM || reference->atom == i)
                continue;
            Atom *target = image_atom(image, reference->atom);
            target->owner = MIN(target->owner, i);
            target->is_operand |= reference->kind == REFERENCE_ACCESS && target->kind == ATOM_PIECE &&
                                  reference->target == target->start && target->size <= reference->access_size;
            /* At a fixed address, `jmp *table(,%rax,8)`. */
            if (reference->kind == REFERENCE_INDEXED && target->kind == ATOM_PIECE && target->reference_count) {
                uint64_t first = g_array_index(image->references, Reference, target->first_reference).target;
                target->is_jump_table |= first > from->start && first <= from->start + from->size;
            }
        }
    }
}
