#include "core/image/units.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "core/base/project.h"
#include "core/base/text_file.h"

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    const char *text = dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
    return text ? text : "";
}

static void add_unit(Units *units, Dwarf_Die *die)
{
    const char *name = text_attribute(die, DW_AT_name);
    const char *folder = text_attribute(die, DW_AT_comp_dir);
    g_ptr_array_add(units->paths,
                    g_path_is_absolute(folder) ? g_canonicalize_filename(name, folder) : g_strdup(name));

    const char *file = path_base_name(units->paths->pdata[units->paths->len - 1]);
    g_hash_table_insert(units->by_name, (gpointer)file,
                        GUINT_TO_POINTER(g_hash_table_contains(units->by_name, file) ? 0 : units->paths->len));

    /* The assembler names a C file only if a compiler that writes no DWARF of its own told it to. */
    bool is_assembly = g_str_has_suffix(name, ".s") || g_str_has_suffix(name, ".S");
    units->has_other_tool |= g_str_has_prefix(text_attribute(die, DW_AT_producer), "GNU AS") && !is_assembly;

    UnitRange range = {.unit = units->paths->len - 1};
    Dwarf_Addr base = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &range.start, &range.end)) > 0;)
        g_array_append_val(units->ranges, range);
}

Units *units_read(const ElfFile *file)
{
    Units *units = g_new0(Units, 1);
    units->paths = g_ptr_array_new_with_free_func(g_free);
    units->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    units->with_nul = g_hash_table_new(NULL, NULL);
    units->ranges = g_array_new(false, false, sizeof(UnitRange));
    Dwarf *dwarf = dwarf_begin_elf(file->handle, DWARF_C_READ, NULL);
    Dwarf_Die die;
    uint8_t type = 0;
    for (Dwarf_CU *unit = NULL; dwarf && !dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, NULL);)
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            add_unit(units, &die);
    dwarf_end(dwarf);
    g_array_sort(units->ranges, compare_leading_numbers);
    return units;
}

void units_free(Units *units)
{
    if (!units)
        return;
    g_hash_table_unref(units->by_name);
    g_hash_table_unref(units->with_nul);
    g_ptr_array_unref(units->paths);
    g_array_unref(units->ranges);
    g_free(units);
}

bool source_spells_nul(const char *path)
{
    g_autofree char *source = text_file_load(path);
    if (!source)
        return true;
    for (const char *at = source; (at = strchr(at, '\\')) && at[1]; at += 2) {
        const char *digits = at + 1 + (at[1] == 'x');
        size_t zeros = strspn(digits, "0");
        bool is_nul = at[1] == 'x' ? zeros && !g_ascii_isxdigit(digits[zeros])
                                   : zeros >= 3 || (zeros && (digits[zeros] < '1' || digits[zeros] > '7'));
        if (is_nul && digits[zeros] != '\'')
            return true;
    }
    return false;
}

bool units_spell_nul(const Units *units, int unit)
{
    gpointer key = GINT_TO_POINTER(unit);
    if (!g_hash_table_contains(units->with_nul, key))
        g_hash_table_insert(units->with_nul, key,
                            GINT_TO_POINTER(source_spells_nul(units->paths->pdata[unit])));
    return g_hash_table_lookup(units->with_nul, key);
}

int units_named(const Units *units, const char *name)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(units->by_name, name)) - 1;
}

int units_at(const Units *units, uint64_t address)
{
    guint next = array_upper_bound(units->ranges, address);
    const UnitRange *range = next ? &g_array_index(units->ranges, UnitRange, next - 1) : NULL;
    return range && address < range->end ? (int)range->unit : -1;
}
