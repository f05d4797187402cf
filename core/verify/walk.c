#include "core/verify/walk.h"

#include "core/image/globals.h"

typedef struct {
    const char *subject;
    Module *module;
    size_t first;
    bool has_thread_locals;
} Walked;

typedef struct {
    uint32_t turn;
    bool knows_global, knows_definition;
    const char *global;
    Place definition;
} Node;

struct Walk {
    const Settings *settings;
    GArray *modules; /* Walked, and one more for the end */
    Node *nodes;
    GArray *queue; /* Place */
    uint32_t turn;
};

static const Walked *walked(const Walk *walk, uint32_t module)
{
    return &g_array_index(walk->modules, Walked, module);
}

Walk *walk_new(World *world, const GPtrArray *subjects)
{
    Walk *walk = g_new(Walk, 1);
    *walk = (Walk){world->project->settings, g_array_new(false, false, sizeof(Walked)), NULL,
                   g_array_new(false, false, sizeof(Place)), 1};
    Walked next = {0};
    EACH_POINTER (const char, subject, subjects) {
        next.subject = g_intern_string(subject);
        next.module = modules_get(world, subject);
        if (!next.module->is_project || !module_image(world, next.module))
            continue;
        next.has_thread_locals = globals_has_thread_locals(next.module->image->elf, walk->settings);
        g_array_append_val(walk->modules, next);
        next.first += next.module->image->atoms->len;
    }
    g_array_append_val(walk->modules, next);
    walk->nodes = g_new0(Node, next.first + 1);
    return walk;
}

Walk *walk_of_trace(World *world, const GPtrArray *facts)
{
    g_autoptr(GPtrArray) subjects = g_ptr_array_new();
    EACH_POINTER (const Fact, fact, facts)
        if (fact->kind == FACT_MODULE && !g_ptr_array_find(subjects, fact->subject, NULL))

            g_ptr_array_add(subjects, (gpointer)fact->subject);
    return walk_new(world, subjects);
}

void walk_free(Walk *walk)
{
    g_array_unref(walk->modules);
    g_array_unref(walk->queue);
    g_free(walk->nodes);
    g_free(walk);
}

guint walk_module_count(const Walk *walk)
{
    return walk->modules->len - 1;
}

Image *walk_image(const Walk *walk, uint32_t module)
{
    return walked(walk, module)->module->image;
}

uint32_t walk_module(const Walk *walk, const char *subject)
{
    for (uint32_t i = 0; i < walk_module_count(walk); i++)
        if (g_str_equal(walked(walk, i)->subject, subject))
            return i;
    return UINT32_MAX;
}

Place walk_find(const Walk *walk, const Fact *fact)
{
    uint32_t module = walk_module(walk, fact->subject);
    return (Place){module, module == UINT32_MAX ? NO_ATOM : image_find(walk_image(walk, module), fact->name)};
}

size_t walk_number(const Walk *walk, Place place)
{
    return walked(walk, place.module)->first + place.atom;
}

void walk_restart(Walk *walk)
{
    walk->turn++;
    walk->queue->len = 0;
}

void walk_add(Walk *walk, Place place)
{
    Node *node = place.atom == NO_ATOM ? NULL : &walk->nodes[walk_number(walk, place)];
    if (!node || node->turn == walk->turn)
        return;
    node->turn = walk->turn;
    g_array_append_val(walk->queue, place);
}

bool walk_next(Walk *walk, Place *place)
{
    if (!walk->queue->len)
        return false;
    *place = g_array_index(walk->queue, Place, --walk->queue->len);
    return true;
}

static Place find_definition(const Walk *walk, const char *symbol)
{
    for (uint32_t i = 0; i < walk_module_count(walk); i++) {
        const ElfSymbol *export = g_hash_table_lookup(walked(walk, i)->module->exports, symbol);
        if (!export || export->type == STT_TLS)
            continue;
        uint32_t code = image_code_at(walk_image(walk, i), export->address);
        return (Place){i, code != NO_ATOM ? code : image_data_at(walk_image(walk, i), export->address)};
    }
    return (Place){0, NO_ATOM};
}

Place walk_target(Walk *walk, Place from, const Reference *reference)
{
    Place target = {from.module, reference->report_only ? NO_ATOM : reference->atom};
    if (target.atom == NO_ATOM || walk_atom(walk, target)->kind != ATOM_IMPORT)
        return target;
    Node *node = &walk->nodes[walk_number(walk, target)];
    if (!node->knows_definition)
        node->definition = find_definition(walk, walk_atom(walk, target)->symbol);
    node->knows_definition = true;
    return node->definition;
}

const char *walk_global(Walk *walk, Place place)
{
    Node *node = place.atom == NO_ATOM ? NULL : &walk->nodes[walk_number(walk, place)];
    if (node && !node->knows_global) {
        node->global = g_intern_string(
            global_name(walk_image(walk, place.module), walk_atom(walk, place), walk->settings));
        node->knows_global = true;
    }
    return node ? node->global : NULL;
}

void walk_find_uses(Walk *walk, Place place, GArray *uses)
{
    const Image *image = walk_image(walk, place.module);
    const Atom *atom = walk_atom(walk, place);
    bool uses_thread_locals = atom->uses_thread_locals;
    EACH_REFERENCE (reference, image, atom) {
        if (reference->atom < image->code_count || reference->atom == NO_ATOM)
            continue;
        uses_thread_locals |= reference->atom < image->data_first &&
                              g_str_equal(image_atom(image, reference->atom)->symbol, "__tls_get_addr");
        Place target = walk_target(walk, place, reference);
        GlobalUse use = {.name = walk_global(walk, target)};
        if (!use.name)
            continue;
        use.use = global_use(image, reference);
        use.is_like_heap = walk_atom(walk, target)->size > GLOBAL_SIZE_LIMIT;
        g_array_append_val(uses, use);
    }
    GlobalUse all = {g_intern_static_string(THREAD_LOCALS), GLOBAL_READ | GLOBAL_ADDRESSED, true};
    if (uses_thread_locals && walked(walk, place.module)->has_thread_locals)
        g_array_append_val(uses, all);
}
