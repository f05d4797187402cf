#include "core/image/strings.h"

static uint32_t unit_at(const uint8_t *bytes, unsigned width)
{
    uint32_t unit = 0;
    memcpy(&unit, bytes, width);
    return unit;
}

/* A narrow string may hold any byte. A wide one has to be told from a table of numbers. */
static bool is_character(uint32_t unit, unsigned width)
{
    if (width == 1)
        return unit;
    return (unit >= ' ' && unit < 0x110000) || (unit >= '\t' && unit <= '\r');
}

static uint64_t count_characters(const uint8_t *bytes, uint64_t size, unsigned width)
{
    uint64_t length = 0;
    while (length + width <= size && is_character(unit_at(bytes + length, width), width))
        length += width;
    return length;
}

unsigned strings_open_width(const Image *image, const Atom *piece)
{
    const uint8_t *bytes = elf_file_bytes_at(image->elf, piece->start, piece->size);
    if (!bytes || piece->writable || piece->reference_count)
        return 0;
    /* Two narrow characters also make a valid 16-bit one, and the terminator then passes for a high byte. */
    bool is_narrow = piece->size > 2 && piece->is_text && bytes[1];
    for (unsigned width = 1; width <= 4; width *= 2)
        if (piece->start % width == 0 && (width == 1 || !is_narrow) &&
            count_characters(bytes, piece->size, width) == piece->size)
            return width;
    return 0;
}

uint64_t strings_end(const Image *image, const Atom *piece, unsigned width)
{
    const Atom *last = image_atom(image, image->atoms->len - 1);
    uint64_t end = piece->start + piece->size;
    for (const Atom *next = piece + 1; next <= last && next->kind == ATOM_PIECE && next->start == end; next++) {
        const uint8_t *bytes = elf_file_bytes_at(image->elf, piece->start, end - piece->start + next->size);
        if (!bytes || next->reference_count)
            break;
        bytes += end - piece->start;
        uint64_t length = count_characters(bytes, next->size, width);
        if (length + width <= next->size && !unit_at(bytes + length, width))
            return end + length;
        if (length < next->size)
            break;
        end += length;
    }
    return piece->start + piece->size;
}

const char *strings_at(const Image *image, uint64_t address)
{
    const ElfSection *section = elf_file_section_at(image->elf, address);
    const char *text =
        section && section->bytes ? (const char *)section->bytes + (address - section->start) : NULL;
    return text && memchr(text, 0, section->start + section->size - address) ? text : NULL;
}
