#include "core/image/globals.h"

#include "core/framework/framework.h"
#include "core/image/demangle.h"
#include "schemas/plan_format.h"

#include <string.h>

enum { LARGEST_PADDING = 63 };

typedef struct {
    uint64_t start, end;
    bool is_compared;
} Object;

static bool is_own(const char *symbol, const Settings *settings)
{
    /* A guard is its variable's symbol with two more letters. */
    g_autofree char *guarded = g_str_has_prefix(symbol, "_ZGV") ? g_strconcat("_Z", symbol + 4, NULL) : NULL;
    symbol = guarded ? guarded : symbol;
    g_autofree char *readable = settings->framework_state->len ? demangle_without_parameters(symbol) : NULL;
    return framework_owning(symbol) || (readable && patterns_match(settings->framework_state, readable));
}

static bool holds_globals(const ElfSection *section)
{
    return section && section->flags & SHF_WRITE && !(section->flags & SHF_TLS) &&
           symbol_matches_any(section->name,
                              PATTERNS(".data*", ".bss*", ".ldata*", ".lbss*", ".copyrel", ".dynbss")) &&
           !strstr(section->name, ".rel.ro");
}

static void add_range(GArray *ranges, uint64_t start, uint64_t end)
{
    PlanRange *last = ranges->len ? &g_array_index(ranges, PlanRange, ranges->len - 1) : NULL;
    PlanRange range = {(uint32_t)start, (uint32_t)(end - start)};
    if (start >= end || end - start > GLOBAL_SIZE_LIMIT || end > INT32_MAX / 2)
        return;
    if (last && last->start + last->size == start)
        last->size += range.size;
    else
        g_array_append_val(ranges, range);
}

static void add_section(GArray *ranges, const ElfSection *section, GArray *objects)
{
    uint64_t covered = section->start;
    bool is_compared = true;
    guint first = array_upper_bound(objects, section->start - 1);
    for (guint i = first; i < array_upper_bound(objects, section->start + section->size - 1); i++) {
        const Object *object = &g_array_index(objects, Object, i);
        if (is_compared || object->is_compared || object->start > covered + LARGEST_PADDING)
            add_range(ranges, covered, object->start);
        if (object->is_compared)
            add_range(ranges, MAX(covered, object->start), MIN(object->end, section->start + section->size));
        covered = MAX(covered, object->end);
        is_compared = object->is_compared;
    }
    add_range(ranges, covered, section->start + section->size);
}

GArray *globals_find_ranges(const ElfFile *file, const Settings *settings)
{
    g_autoptr(GArray) objects = g_array_new(false, false, sizeof(Object));
    EACH (const ElfSymbol, symbol, file->symbols) {
        if (!symbol->defined || symbol->type != STT_OBJECT ||
            !holds_globals(elf_file_section_at(file, symbol->address)))
            continue;
        Object object = {symbol->address, symbol->address + symbol->size, !is_own(symbol->name, settings)};
        g_array_append_val(objects, object);
    }
    g_array_sort(objects, compare_leading_numbers);
    GArray *ranges = g_array_new(false, false, sizeof(PlanRange));
    EACH (const ElfSection, section, file->sections)
        if (holds_globals(section) && section->size)
            add_section(ranges, section, objects);
    return ranges;
}

const char *global_name(const Image *image, const Atom *atom, const Settings *settings)
{
    bool is_import = atom->kind == ATOM_IMPORT;
    if (!is_import && !(atom->writable && holds_globals(elf_file_section_at(image->elf, atom->start))))
        return NULL;
    if (atom->symbol && is_own(atom->symbol, settings))
        return NULL;
    return atom->symbol && (is_import || atom->exported) ? atom->symbol : atom->name;
}

unsigned global_use(const Image *image, const Reference *reference)
{
    X86Instruction instruction;
    if (reference->kind == REFERENCE_BRANCH || reference->kind == REFERENCE_LINE)
        return 0;
    if ((reference->kind != REFERENCE_ACCESS && reference->kind != REFERENCE_INDEXED) ||
        !image_decode(image, reference->site - reference->lead, &instruction) ||
        instruction.kind == X86_ADDRESS)
        return GLOBAL_READ | GLOBAL_ADDRESSED;
    return (x86_only_stores(&instruction) ? 0 : GLOBAL_READ) |
           (x86_only_loads(&instruction) ? 0 : GLOBAL_WRITTEN);
}

bool globals_has_thread_locals(const ElfFile *file, const Settings *settings)
{
    EACH (const ElfSymbol, symbol, file->symbols)
        if (symbol->type == STT_TLS && !is_own(symbol->name, settings) &&
            !g_str_has_prefix(symbol->name, "__tls_guard") && !g_str_equal(symbol->name, "_TLS_MODULE_BASE_"))
            return true;
    return false;
}
