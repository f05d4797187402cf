#include "core/image/sources.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

typedef struct {
    const Image *image;
    SourcePlace *places;
    const char *folder;
    GHashTable *paths; /* libdw's name for a file to its absolute one */
} Finder;

static void set_place(Finder *finder, uint32_t index, const char *file, int line)
{
    if (!g_hash_table_contains(finder->paths, file)) {
        g_autofree char *path =
            g_canonicalize_filename(file, finder->folder && *finder->folder == '/' ? finder->folder : "/");
        g_hash_table_insert(finder->paths, (gpointer)file, (gpointer)g_intern_string(path));
    }
    finder->places[index] = (SourcePlace){g_hash_table_lookup(finder->paths, file), line};
}

static int add_function(Dwarf_Die *die, void *context)
{
    Finder *finder = context;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
        uint32_t index = image_code_at(finder->image, start);
        int line = 0;
        const char *file = index == NO_ATOM || dwarf_decl_line(die, &line) ? NULL : dwarf_decl_file(die);
        if (file && !finder->places[index].path)
            set_place(finder, index, file, line);
    }
    return DWARF_CB_OK;
}

/* With line tables alone, as for assembly or under clang's -g1, a function is where its first instruction is.
 */
static void add_by_lines(Finder *finder, Dwarf_Die *unit)
{
    Dwarf_Lines *rows = NULL;
    size_t count = 0;
    for (size_t i = 0; (rows || !dwarf_getsrclines(unit, &rows, &count)) && i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        Dwarf_Addr address = 0;
        bool is_end = true;
        int line = 0;
        uint32_t index = dwarf_lineaddr(row, &address) || dwarf_lineendsequence(row, &is_end) || is_end
                             ? NO_ATOM
                             : image_code_at(finder->image, address);
        const char *file = index == NO_ATOM || finder->places[index].path || dwarf_lineno(row, &line)
                               ? NULL
                               : dwarf_linesrc(row, NULL, NULL);
        if (file)
            set_place(finder, index, file, line);
    }
}

SourcePlace *sources_find(const Image *image)
{
    g_autoptr(GHashTable) paths = g_hash_table_new(NULL, NULL);
    Finder finder = {image, g_new0(SourcePlace, image->code_count + 1), NULL, paths};
    Dwarf *dwarf = dwarf_begin_elf(image->elf->handle, DWARF_C_READ, NULL);
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; dwarf && !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL);) {
        Dwarf_Attribute attribute;
        finder.folder = dwarf_formstring(dwarf_attr(&die, DW_AT_comp_dir, &attribute));
        dwarf_getfuncs(&die, add_function, &finder, 0);
        add_by_lines(&finder, &die);
    }
    dwarf_end(dwarf);
    return finder.places;
}
