/* Any bytes as an ELF module, through all that analyze, select and explain do with one. */
#include "core/image/hash.h"
#include "core/image/listers.h"
#include "core/image/reach.h"
#include "core/image/registrars.h"
#include "core/image/show.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autofree char *path = fuzz_write("module", bytes, size);
    g_autoptr(Image) image = image_open(path, NULL);
    if (image)
        hash_loaded_bytes(image->elf);
    if (!image || !image->has_functions)
        return 0;
    image_link(image, "/project");
    hash_module(image, size % 2);
    registrars_hash_summary(image);
    registrars_hash_exactly(image);

    g_autoptr(Project) project = project_open(NULL, NULL, NULL, NULL);
    Reach *reach = reach_new(image, size % 2);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    reach_restart(reach);
    for (uint32_t i = 0; i < image->atoms->len; i++) {
        const Atom *atom = image_atom(image, i);
        g_assert(!atom->name || image_find(image, atom->name) == i);
        g_assert(digest_known(hash_atom(image, i, HASH_WITHOUT_LINES)));
        if (!atom_is_code(atom))
            continue;
        reach_add(reach, i, REACH_ENTERED);
        registrars_find_texts_beside(image, i, texts);
        Lister *lister = lister_read(image, i, &pattern_framework, project->settings);
        g_clear_pointer(&lister, lister_free);
        if (i == size % image->code_count)
            g_ptr_array_unref(show_instructions(image, atom));
    }
    reach_free(reach);
    return 0;
}
