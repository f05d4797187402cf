#include "recorder/planner/marks.h"

#include "core/framework/framework.h"
#include "core/image/demangle.h"
#include "core/image/window.h"

#include <string.h>

typedef struct {
    uint64_t order; /* the atom's index above bit 32 */
    Mark mark;
} Placed;

typedef struct {
    const Image *image;
    GArray *symbols;
    bool has_probes;
    GArray *placed;
    GString *names;
} Marks;

static const ElfSymbol *find_symbol(GArray *symbols, const char *pattern)
{
    EACH (const ElfSymbol, symbol, symbols)
        if (symbol->defined && symbol_matches(symbol->name, pattern))
            return symbol;
    return NULL;
}

bool marks_may_be_needed(const ElfFile *file)
{
    EACH_FRAMEWORK (framework)
        if (find_symbol(file->dynamic_symbols, framework->marks->symbol))
            return true;
    return false;
}

static uint64_t entry_of(const Atom *function)
{
    return function->start + function->probe_offset;
}

static bool place(Marks *marks, uint64_t address, Mark mark)
{
    uint32_t index = image_code_at(marks->image, address);
    const Atom *function = index == NO_ATOM ? NULL : image_atom(marks->image, index);
    if (!function || function->start != address || function->kind != ATOM_FUNCTION || function->keeps_entry ||
        !window_end(marks->image, entry_of(function), entry_of(function)))
        return false;
    mark.counter = marks->has_probes && function->probed ? index + 1 : 0;
    Placed placed = {(uint64_t)index << 32 | marks->placed->len, mark};
    g_array_append_val(marks->placed, placed);
    return true;
}

/* Fills in the addresses. False if the rule's object is not as it expects. */
static bool complete(const Marks *marks, const MarkRule *rule, Mark *mark)
{
    const ElfSymbol *function = rule->function ? find_symbol(marks->symbols, rule->function) : NULL;
    const ElfSymbol *object = rule->object ? find_symbol(marks->symbols, rule->object) : NULL;
    mark->function = function ? (uint32_t)function->address : 0;
    mark->skip = rule->function && !function ? SKIP_NEVER : mark->skip;
    Operand *const operands[] = {&mark->name[0], &mark->name[1], &mark->value, &mark->when.operand};
    for (size_t i = 0; object && i < G_N_ELEMENTS(operands); i++)
        operands[i]->offsets[0] += operands[i]->base == FROM_MODULE ? (uint32_t)object->address : 0;
    return !rule->object || (object && (!rule->object_size || object->size == rule->object_size));
}

/* False unless there is such a function, and each one has its mark. */
static bool apply_rule(Marks *marks, const MarkRule *rule, unsigned framework)
{
    Mark mark = rule->mark;
    mark.framework = (uint8_t)framework;
    if (!find_symbol(marks->symbols, rule->symbol) || !complete(marks, rule, &mark))
        return false;
    g_autoptr(GHashTable) aliases = g_hash_table_new(NULL, NULL);
    bool is_placed = true;
    EACH (const ElfSymbol, symbol, marks->symbols)
        if (symbol->defined && symbol_matches(symbol->name, rule->symbol) && !strstr(symbol->name, ".cold") &&
            symbol->type == STT_FUNC && g_hash_table_add(aliases, GSIZE_TO_POINTER(symbol->address)))
            is_placed &= place(marks, symbol->address, mark);
    return is_placed;
}

static void apply_framework(Marks *marks, const Framework *framework, unsigned index)
{
    guint before = marks->placed->len;
    bool is_recognised = true;
    for (const MarkRule *rule = framework->marks; is_recognised && rule->symbol; rule++)
        is_recognised = apply_rule(marks, rule, index) || rule->is_optional;
    for (Patterns sign = framework->signs; is_recognised && sign && *sign; sign++)
        is_recognised = find_symbol(marks->symbols, *sign);
    if (!is_recognised)
        g_array_set_size(marks->placed, before);
}

static void apply_patterns(Marks *marks, const Settings *settings, unsigned framework)
{
    g_autoptr(GHashTable) aliases = g_hash_table_new(NULL, NULL);
    EACH (const ElfSymbol, symbol, marks->symbols) {
        g_autofree char *name = symbol->defined && symbol->type == STT_FUNC
                                    ? demangle_case_function(symbol->name, settings->case_functions)
                                    : NULL;
        if (!name || !g_hash_table_add(aliases, GSIZE_TO_POINTER(symbol->address)))
            continue;
        Mark mark = pattern_framework.marks->mark;
        mark.framework = (uint8_t)framework;
        mark.name[0].offsets[0] = (uint32_t)marks->names->len;
        if (place(marks, symbol->address, mark))
            g_string_append_len(marks->names, name, (gssize)strlen(name) + 1);
    }
}

static void write_marks(Marks *marks, Stubs *stubs, GByteArray *recipes)
{
    Placed *placed = (Placed *)(void *)marks->placed->data;
    guint count = marks->placed->len;
    for (guint i = 0, first = 0; i < count; i++) {
        Mark *mark = &placed[i].mark;
        mark->is_last = i + 1 == count || placed[i + 1].order >> 32 != placed[i].order >> 32;
        mark->name[0].offsets[0] += mark->name[0].base == FROM_PLAN ? count * (uint32_t)sizeof *mark : 0;
        g_byte_array_append(recipes, (const uint8_t *)mark, sizeof *mark);
        if (!mark->is_last)
            continue;
        uint64_t site = entry_of(image_atom(marks->image, (uint32_t)(placed[i].order >> 32)));
        if (stubs_add_hook(stubs, (HookData){HOOK_MARK, first, site, 0}, site,
                           window_end(marks->image, site, site)))
            g_array_index(stubs->patches, PlanPatch, stubs->patches->len - 1).counter = mark->counter;
        first = i + 1;
    }
    g_byte_array_append(recipes, (const uint8_t *)marks->names->str, (guint)marks->names->len);
}

bool marks_add(Stubs *stubs, const Settings *settings, GByteArray *recipes)
{
    const ElfFile *elf = stubs->image->elf;
    g_autoptr(GArray) placed = g_array_new(false, false, sizeof(Placed));
    g_autoptr(GString) names = g_string_new(NULL);
    Marks marks = {stubs->image, elf->symbols->len ? elf->symbols : elf->dynamic_symbols, settings != NULL,
                   placed, names};
    bool has_cases = false;
    EACH_FRAMEWORK (framework) {
        guint before = placed->len;
        if (framework != &pattern_framework)
            apply_framework(&marks, framework, framework_index);
        else if (settings)
            apply_patterns(&marks, settings, framework_index);
        has_cases |= placed->len > before && framework != &runtime_framework;
    }
    g_array_sort(placed, compare_leading_numbers);
    write_marks(&marks, stubs, recipes);
    return has_cases;
}
