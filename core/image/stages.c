#include "core/image/stages.h"

#include "core/image/unwind.h"

static void find_text(Image *image)
{
    image->text_start = UINT64_MAX;
    EACH (const ElfSection, section, image->elf->sections) {
        if (section->flags & SHF_EXECINSTR && section->bytes) {
            image->text_start = MIN(image->text_start, section->start);
            image->text_end = MAX(image->text_end, section->start + section->size);
        }
    }
    image->text_start = MIN(image->text_start, image->text_end);
}

static bool can_tell_functions(const ElfFile *elf)
{
    /* The loader would write over our patches. */
    const GElf_Dyn *flags = elf_file_dynamic(elf, DT_FLAGS);
    bool relocates_code = elf_file_dynamic(elf, DT_TEXTREL) || (flags && flags->d_un.d_val & DF_TEXTREL);
    return elf->symbols->len && elf->sections->len && !elf->has_unknown_relocations && !relocates_code;
}

Image *image_open(const char *path, GError **error)
{
    ElfFile *elf = elf_file_open(path, error);
    if (!elf)
        return NULL;
    Image *image = g_new0(Image, 1);
    image->elf = elf;
    image->atoms = g_array_new(false, false, sizeof(Atom));
    image->references =
        g_array_sized_new(false, false, sizeof(Reference), (guint)MIN(elf->size / 32, 1 << 22) + 1);
    image->system_calls = g_array_new(false, false, sizeof(uint64_t));
    image->texts = g_string_chunk_new(1 << 16);
    image->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    image->labels = table_new(g_free);
    image->unwind = unwind_read(elf);
    find_text(image);
    if (image->text_end > TEXT_LIMIT) {
        error_set(error, ERROR_FAILED, "%s has code above the limit of 2 GB", path);
        image_free(image);
        return NULL;
    }
    image->text_marks = g_malloc0(image->text_end - image->text_start + 1);

    elf_file_read_symbols(elf);
    elf_file_read_relocations(elf);
    image->has_functions = can_tell_functions(elf);
    functions_find(image);
    sweep_code(image);
    probes_choose(image);
    return image;
}

void image_link(Image *image, const char *root)
{
    image->root = g_strdup(root);
    imports_resolve_code(image);
    data_find(image);
    references_bind(image);
    checks_find(image);
    registrars_find(image);
    names_assign(image);
    lines_find(image);
    case_tables_find(image);
}

void image_free(Image *image)
{
    if (!image)
        return;
    case_tables_free(image->case_tables);
    hashes_free(image->hashes);
    g_hash_table_unref(image->by_name);
    g_hash_table_unref(image->labels);
    g_string_chunk_free(image->texts);
    g_array_unref(image->atoms);
    g_array_unref(image->references);
    g_array_unref(image->unwind);
    g_array_unref(image->system_calls);
    elf_file_free(image->elf);
    g_free(image->text_marks);
    g_free(image->root);
    g_free(image);
}
