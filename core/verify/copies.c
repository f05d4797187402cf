#include "core/verify/copies.h"

#include "core/base/cache.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static char *path_of(const char *cache, const Fact *module)
{
    return g_strdup_printf("%s/%016lx" COPY_SUFFIX, cache, module->version.low);
}

static bool write_range(int file, const ElfFile *elf, size_t start, size_t end)
{
    return start >= end ||
           pwrite(file, elf->bytes + start, end - start, (off_t)start) == (ssize_t)(end - start);
}

/* Debug information is most of a module, and is left as holes. */
static bool write_copy(int file, const ElfFile *elf)
{
    size_t names = 0;
    size_t done = 0;
    bool is_written = !elf_getshdrstrndx(elf->handle, &names);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(elf->handle, section)) && gelf_getshdr(section, &header);) {
        const char *name = elf_strptr(elf->handle, names, header.sh_name);
        if (!name || !g_str_has_prefix(name, ".debug") || header.sh_offset < done ||
            header.sh_offset > elf->size)
            continue;
        is_written &= write_range(file, elf, done, header.sh_offset);
        done = header.sh_offset + MIN(header.sh_size, elf->size - header.sh_offset);
    }
    return is_written && write_range(file, elf, done, elf->size);
}

void copies_keep(World *world, const Fact *module)
{
    g_autofree char *cache = cache_folder();
    g_autofree char *path = cache ? path_of(cache, module) : NULL;
    const ElfFile *elf = path && access(path, F_OK) ? modules_get(world, module->subject)->elf : NULL;
    if (!elf)
        return;
    g_autofree char *temporary = g_strdup_printf("%s.%d", path, getpid());
    int file = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return;
    bool is_written = write_copy(file, elf);
    if (close(file) || !is_written || rename(temporary, path))
        unlink(temporary);
    cache_keep_bounded(cache, elf->size);
}

Image *copies_open(const World *world, const Fact *module)
{
    g_autofree char *cache = cache_folder();
    g_autofree char *path = cache ? path_of(cache, module) : NULL;
    g_autoptr(Image) image = path ? image_open(path, NULL) : NULL;
    if (!image || !image->has_functions)
        return NULL;
    image_link(image, world->project->root);
    return g_steal_pointer(&image);
}
