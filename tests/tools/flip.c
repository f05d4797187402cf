/* flip FILE SEED: prints FILE with one bit of its read-only data flipped, and says which on standard error. */
#include <stdio.h>

#include "core/image/elf_file.h"

int main(int count, char **arguments)
{
    g_autoptr(ElfFile) file = count == 3 ? elf_file_open(arguments[1], NULL) : NULL;
    const ElfSection *constants = file ? elf_file_section_named(file, ".rodata") : NULL;
    if (!constants)
        return 2;
    const ElfSection *relocated = elf_file_section_named(file, ".data.rel.ro");
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)g_ascii_strtoull(arguments[2], NULL, 10));
    uint64_t offset = g_rand_int(random) % (constants->size + (relocated ? relocated->size : 0));
    const ElfSection *section = relocated && offset >= constants->size ? relocated : constants;
    offset -= section == constants ? 0 : constants->size;
    int bit = g_rand_int_range(random, 0, 8);

    size_t before = (size_t)(section->bytes - file->bytes) + offset;
    fwrite(file->bytes, 1, before, stdout);
    putchar(file->bytes[before] ^ 1 << bit);
    fwrite(file->bytes + before + 1, 1, file->size - before - 1, stdout);
    fprintf(stderr, "bit %d at %#lx\n", bit, section->start + offset);
    return 0;
}
