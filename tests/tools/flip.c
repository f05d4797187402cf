/* flip FILE SEED SECTION...: prints FILE with one bit of those sections flipped, and says which on standard
 * error. */
#include <stdio.h>

#include "core/image/elf_file.h"

int main(int count, char **arguments)
{
    g_autoptr(ElfFile) file = count > 3 ? elf_file_open(arguments[1], NULL) : NULL;
    g_autoptr(GPtrArray) sections = g_ptr_array_new();
    uint64_t total = 0;
    for (int i = 3; file && i < count; i++) {
        const ElfSection *section = elf_file_section_named(file, arguments[i]);
        total += section ? section->size : 0;
        if (section)
            g_ptr_array_add(sections, (gpointer)section);
    }
    if (!total)
        return 2;
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)g_ascii_strtoull(arguments[2], NULL, 10));
    uint64_t offset = g_rand_int(random) % total;
    const ElfSection *section = sections->pdata[0];
    for (guint i = 1; offset >= section->size; section = sections->pdata[i++])
        offset -= section->size;
    int bit = g_rand_int_range(random, 0, 8);

    size_t before = (size_t)(section->bytes - file->bytes) + offset;
    fwrite(file->bytes, 1, before, stdout);
    putchar(file->bytes[before] ^ 1 << bit);
    fwrite(file->bytes + before + 1, 1, file->size - before - 1, stdout);
    fprintf(stderr, "bit %d at %#lx\n", bit, section->start + offset);
    return 0;
}
