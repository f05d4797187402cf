#include "recorder/preload/modules.h"

#include "recorder/preload/event.h"
#include "recorder/preload/patch.h"
#include "recorder/preload/run.h"
#include "recorder/preload/trials.h"

enum { MODULE_LIMIT = 4096 };

static const struct r_debug *loaded;
static size_t module_count;
static Module modules[MODULE_LIMIT];

/* A library that is opened and closed in a loop keeps one place, with one set of counters. */
static Module *find_place(uint64_t identity)
{
    for (Module *module = modules; module < modules + module_count; module++)
        if (!module->dynamic && module->identity == identity)
            return module;
    return module_count < MODULE_LIMIT ? &modules[module_count++] : NULL;
}

static void add_module(const struct link_map *map, const char *name)
{
    struct stat status = {0};
    TEXT(path);
    bool exists = text_add_absolute(&path, AT_FDCWD, name) && !SYS(SYS_stat, path.bytes, &status);
    Module *module = find_place(file_identity(&status));
    if (!module) {
        event_blind(DUMP__CAUSE__NO_PLAN, name);
        return;
    }
    module->dynamic = map->l_ld;
    module->identity = file_identity(&status);
    Patches *patches = &module->patches;
    patches->bias = map->l_addr;
    if (exists && !patches->plan.header)
        patches->plan = plan_get(path.bytes, &status);

    const PlanHeader *header = patches->plan.header;
    Dump__Cause cause = header ? patch_apply(patches) : DUMP__CAUSE__NO_PLAN;
    trials_mutate(module->identity, patches->bias);
    cause = cause ? cause : (Dump__Cause)header->cause;
    event_write(&(Event){.kind = DUMP__KIND__MODULE,
                         .number = patches->counters_id,
                         .detail = header ? header->layout : 0,
                         .path = path.bytes,
                         .status = &status,
                         .address = patches->bias});
    module->end = header ? patches->bias + header->module_end : 0;
    if (cause)
        event_blind(cause, path.bytes);
    if (header && !patches->counters_id && !header->marks.patch_count) {
        plan_release(patches->plan);
        patches->plan.header = NULL;
    }
}

static bool is_known(const struct link_map *map)
{
    for (const Module *module = modules; module < modules + module_count; module++)
        if (module->dynamic == map->l_ld)
            return true;
    return false;
}

static void forget_unloaded(void)
{
    for (Module *module = modules; module < modules + module_count; module++) {
        const struct link_map *map = loaded->r_map;
        while (map && map->l_ld != module->dynamic)
            map = map->l_next;
        if (!map)
            module->dynamic = NULL;
    }
}

static void add_new_libraries(void)
{
    for (const struct link_map *map = loaded->r_map->l_next; map; map = map->l_next) {
        bool is_vdso = !*map->l_name || text_after(map->l_name, "linux-vdso.");
        if (map->l_ld != _DYNAMIC && !is_vdso && !is_known(map))
            add_module(map, map->l_name);
    }
}

/* Marks cost nothing where there are no cases. Under valgrind, comparing globals would draw reports. */
static void apply_marks(void)
{
    bool has_probes = false;
    bool has_cases = false;
    for (const Module *module = modules; module < modules + module_count; module++) {
        has_probes |= module->patches.counters_id != 0;
        has_cases |= module->patches.plan.header && module->patches.plan.header->has_cases;
    }
    if (!has_probes || !has_cases || system_is_valgrind())
        return;
    for (Module *module = modules; module < modules + module_count; module++)
        if (module->patches.plan.header && module->patches.plan.header->marks.patch_count)
            patch_apply_marks(&module->patches);
}

void modules_start(const struct r_debug *loader, const char *program)
{
    loaded = loader;
    add_module(loader->r_map, program);
    add_new_libraries();
    apply_marks();
}

Module *modules_next_probed(Module *last)
{
    for (Module *module = last ? last + 1 : modules; module < modules + module_count; module++)
        if (module->patches.counters_id)
            return module;
    return NULL;
}

const Module *modules_at(uintptr_t address)
{
    for (const Module *module = modules; module < modules + module_count; module++)
        if (module->dynamic && address >= module->patches.bias && address < module->end)
            return module;
    return NULL;
}

void modules_update(void)
{
    if (loaded->r_state != RT_CONSISTENT)
        return;
    forget_unloaded();
    add_new_libraries();
}

void modules_seal(void)
{
    EACH_PROBED_MODULE (module)
        event_write(&(Event){.kind = DUMP__KIND__SEAL,
                             .number = module->patches.counters_id,
                             .detail = patch_count_hits(&module->patches)});
}

bool modules_have_probes_in(uintptr_t start, size_t size)
{
    EACH_PROBED_MODULE (module) {
        for (size_t i = 0; module->dynamic && i < TEXT_SEGMENT_LIMIT; i++) {
            PlanRange text = module->patches.plan.header->texts[i];
            uintptr_t first = module->patches.bias + text.start;
            if (text.size && start < first + text.size && start + size > first)
                return true;
        }
    }
    return false;
}

void modules_retire_probe(uintptr_t stub)
{
    for (const Module *module = modules; module < modules + module_count; module++)
        if (patch_retire(&module->patches, stub))
            return;
}
