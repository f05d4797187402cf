#include "core/image/image.h"

uint64_t image_layout(const Image *image)
{
    Digest layout = digest_text("layout");
    for (uint32_t i = 0; i < image->code_count; i++)
        layout = digest_mix_number(layout, image_atom(image, i)->start * 2 + image_atom(image, i)->probed);
    return layout.low;
}

static uint32_t atom_at(const Image *image, uint32_t low, uint32_t high, uint64_t address)
{
    for (uint32_t count = high - low; count > 1; count -= count / 2)
        low += image_atom(image, low + count / 2)->start <= address ? count / 2 : 0;
    return low < high && address - image_atom(image, low)->start < image_atom(image, low)->size ? low : NO_ATOM;
}

uint32_t image_code_at(const Image *image, uint64_t address)
{
    return atom_at(image, 0, image->code_count, address);
}

uint32_t image_data_at(const Image *image, uint64_t address)
{
    return atom_at(image, image->data_first, image->atoms->len, address);
}

uint32_t image_find(const Image *image, const char *name)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(image->by_name, name)) - 1;
}

const uint8_t *image_decode(const Image *image, uint64_t address, X86Instruction *instruction)
{
    const ElfSection *section = elf_file_section_at(image->elf, address);
    if (!section || !section->bytes)
        return NULL;
    const uint8_t *code = section->bytes + (address - section->start);
    return x86_decode(code, section->start + section->size - address, instruction) ? code : NULL;
}
