#include "tools/reckon/checks/mutants.h"

#include "core/image/demangle.h"
#include "core/verify/walk.h"
#include "schemas/plan_format.h"

#include <stddef.h>

/* Most draws are of what tests enter, since the rest seldom fails any. But that is where a blind spot would be.
 */
enum { ONE_BLIND_DRAW_IN = 5, TRIES = 200 };

struct Mutants {
    World *world;
    GPtrArray *paths; /* stored, by the walk's module */
    Walk *walk;
    GRand *random;
    GArray *changed, *entered, *others; /* Place: functions that have not been trapped yet */
    GArray *code, *data, *all_data;     /* Place: entered functions, what they refer to, and all data */
    GHashTable *drawn;
    Mutant last;
};

static GArray *places_new(void)
{
    return g_array_new(false, false, sizeof(Place));
}

/* By design no trace holds these: the list of cases stands in for the one, and nothing depends on the other. */
static bool is_bookkeeping(const Image *image, const Atom *atom)
{
    for (int depth = 0; depth < 4 && atom->kind != ATOM_FUNCTION && atom->owner != NO_ATOM; depth++)
        atom = image_atom(image, atom->owner);
    return atom->only_registers || atom->only_instruments;
}

/* The set of "module function" for those that tests enter, each to whether the store has another version of it.
 */
static GHashTable *find_entered(World *world)
{
    GHashTable *entered = table_new(NULL);
    g_autoptr(Store) store = store_open(world, NULL);
    g_autoptr(GHashTable) newest = g_hash_table_new(NULL, NULL);
    if (!store)
        return entered;
    EACH_ENTRY (name, const GPtrArray, traces, store->traces) {
        g_autoptr(GPtrArray) facts = traces->len ? trace_all_facts(store, traces->pdata[0]) : g_ptr_array_new();
        EACH_POINTER (Fact, fact, facts)
            g_hash_table_add(newest, fact);
    }
    for (uint32_t id = facts_limit(store->facts); id--;) {
        const Fact *fact = facts_by_id(store->facts, id);
        char *key =
            fact && fact_is_of_function(fact) ? g_strconcat(fact->subject, " ", fact->name, NULL) : NULL;
        if (key && (g_hash_table_contains(newest, fact) || g_hash_table_contains(entered, key)))
            g_hash_table_insert(entered, key, GINT_TO_POINTER(!g_hash_table_contains(newest, fact)));
        else
            g_free(key);
    }
    return entered;
}

static void sort_atoms(Mutants *mutants, uint32_t module, GHashTable *entered)
{
    const Image *image = walk_image(mutants->walk, module);
    for (Place place = {module, 0}; place.atom < image->atoms->len; place.atom++) {
        const Atom *atom = walk_atom(mutants->walk, place);
        if (atom->kind == ATOM_IMPORT || is_bookkeeping(image, atom) || !atom->size ||
            !elf_file_bytes_at(image->elf, atom->start, atom->size))
            continue;
        g_autofree char *key = atom->kind == ATOM_FUNCTION
                                   ? g_strconcat(mutants->paths->pdata[module], " ", atom->name, NULL)
                                   : NULL;
        if (!key && !atom_is_code(atom))
            g_array_append_val(mutants->all_data, place);
        else if (key && !g_hash_table_contains(entered, key))
            g_array_append_val(mutants->others, place);
        else if (key)
            g_array_append_val(g_hash_table_lookup(entered, key) ? mutants->changed : mutants->entered, place);
    }
}

static void find_data(Mutants *mutants)
{
    Walk *walk = mutants->walk;
    g_array_append_vals(mutants->code, mutants->changed->data, mutants->changed->len);
    g_array_append_vals(mutants->code, mutants->entered->data, mutants->entered->len);
    EACH (const Place, function, mutants->code)
        walk_add(walk, *function);
    for (Place place; walk_next(walk, &place);) {
        const Atom *atom = walk_atom(walk, place);
        const Image *image = walk_image(walk, place.module);
        if (!atom_is_code(atom) && atom->size && elf_file_bytes_at(image->elf, atom->start, atom->size) &&
            !is_bookkeeping(image, atom))
            g_array_append_val(mutants->data, place);
        EACH_REFERENCE (reference, image, atom) {
            Place target = walk_target(walk, place, reference);
            if (target.atom != NO_ATOM && !atom_is_code(walk_atom(walk, target)))
                walk_add(walk, target);
        }
    }
}

Mutants *mutants_new(Project *project, GHashTable *modules, uint32_t seed)
{
    Mutants *mutants = g_new(Mutants, 1);
    *mutants = (Mutants){world_new(project),
                         g_ptr_array_new(),
                         NULL,
                         g_rand_new_with_seed(seed),
                         places_new(),
                         places_new(),
                         places_new(),
                         places_new(),
                         places_new(),
                         places_new(),
                         table_new(NULL),
                         {0}};
    g_autoptr(GPtrArray) sorted = table_sorted_keys(modules);
    EACH_POINTER (const char, path, sorted) {
        const char *stored = g_intern_string(project_relative(project, path));
        Module *module = modules_get(mutants->world, stored);
        if (module->is_project && module_image(mutants->world, module))
            g_ptr_array_add(mutants->paths, (gpointer)stored);
    }
    mutants->walk = walk_new(mutants->world, mutants->paths);
    g_autoptr(GHashTable) entered = find_entered(mutants->world);
    for (uint32_t module = 0; module < mutants->paths->len; module++)
        sort_atoms(mutants, module, entered);
    find_data(mutants);
    return mutants;
}

void mutants_free(Mutants *mutants)
{
    GArray *lists[] = {mutants->changed, mutants->entered, mutants->others,
                       mutants->code,    mutants->data,    mutants->all_data};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_array_unref(lists[i]);
    g_hash_table_unref(mutants->drawn);
    g_free(mutants->last.name);
    g_rand_free(mutants->random);
    walk_free(mutants->walk);
    g_ptr_array_unref(mutants->paths);
    world_free(mutants->world);
    g_free(mutants);
}

static uint32_t below(Mutants *mutants, uint64_t limit)
{
    return (uint32_t)g_rand_int_range(mutants->random, 0, (gint32)MIN(limit, INT32_MAX));
}

static const Mutant *describe(Mutants *mutants, Place place, Mutation mutation, const char *what)
{
    const char *stored = mutants->paths->pdata[place.module];
    const Module *module = modules_get(mutants->world, stored);
    const Atom *atom = walk_atom(mutants->walk, place);
    g_autofree char *name = demangle_name(atom->name ? atom->name : "data without a name");
    g_free(mutants->last.name);
    mutation.identity = module->identity;
    mutants->last = (Mutant){module->path, g_strdup_printf("%s %s in %s", what, name, stored), mutation};
    return &mutants->last;
}

static const Mutant *draw_function(Mutants *mutants)
{
    bool is_blind = mutants->others->len && (!mutants->entered->len || !below(mutants, ONE_BLIND_DRAW_IN));
    GArray *list = is_blind ? mutants->others : mutants->entered;
    list = mutants->changed->len ? mutants->changed : list;
    if (!list->len)
        return NULL;
    guint index = below(mutants, list->len);
    Place place = g_array_index(list, Place, index);
    g_array_remove_index_fast(list, index);
    const Atom *function = walk_atom(mutants->walk, place);
    return describe(mutants, place,
                    (Mutation){.addresses = {(uint32_t)function->start + function->probe_offset}},
                    "a trap at the entry of");
}

/* The address of the addend of the relocation for a place, or 0. */
static uint32_t find_addend(const ElfFile *elf, uint64_t site)
{
    EACH (const ElfSection, section, elf->sections)
        for (uint64_t at = 0;
             section->type == SHT_RELA && section->bytes && at + sizeof(Elf64_Rela) <= section->size;
             at += sizeof(Elf64_Rela))
            if ((uint64_t)x86_field(section->bytes + at, 8) == site)
                return (uint32_t)(section->start + at + offsetof(Elf64_Rela, r_addend));
    return 0;
}

/* A pointer gets its value from its relocation, before or after the mutation is made; so both are flipped. */
static Mutation flip_in(Mutants *mutants, Place place)
{
    const Image *image = walk_image(mutants->walk, place.module);
    const Atom *atom = walk_atom(mutants->walk, place);
    uint64_t address = atom->start + below(mutants, atom->size);
    Mutation mutation = {.addresses = {(uint32_t)address}, .flip = (uint8_t)(1 << below(mutants, 8))};
    if (!atom_is_code(atom) && elf_file_relocation_at(image->elf, address & ~7UL)) {
        mutation.addresses[0] = (uint32_t)address & ~7U;
        mutation.addresses[1] = find_addend(image->elf, mutation.addresses[0]);
    }
    if (atom->probed) {
        mutation.entry = (uint32_t)atom->start + atom->probe_offset;
        memcpy(mutation.entry_bytes, elf_file_bytes_at(image->elf, mutation.entry, PATCH_SIZE),
               sizeof mutation.entry_bytes);
    }
    return mutation;
}

static const Mutant *draw_data(Mutants *mutants)
{
    for (int i = 0; i < TRIES; i++) {
        GArray *list = below(mutants, 3) ? mutants->data : mutants->code;
        list = below(mutants, ONE_BLIND_DRAW_IN) ? list : mutants->all_data;
        if (!list->len)
            continue;
        Place place = g_array_index(list, Place, below(mutants, list->len));
        Mutation mutation = flip_in(mutants, place);
        g_autofree char *what =
            g_strdup_printf("bit %d at %#x of", __builtin_ctz(mutation.flip), mutation.addresses[0]);
        if (set_add(mutants->drawn, describe(mutants, place, mutation, what)->name))
            return &mutants->last;
    }
    return NULL;
}

const Mutant *mutants_draw(Mutants *mutants, bool is_data)
{
    return is_data ? draw_data(mutants) : draw_function(mutants);
}

bool mutants_write_copy(Mutants *mutants, const Mutant *mutant, const char *path, GError **error)
{
    const ElfFile *elf =
        modules_get(mutants->world, project_relative(mutants->world->project, mutant->module))->elf;
    const Mutation *mutation = &mutant->mutation;
    g_autofree uint8_t *bytes = g_memdup2(elf->bytes, elf->size);
    for (size_t i = 0; i < G_N_ELEMENTS(mutation->addresses) && mutation->addresses[i]; i++) {
        uint8_t *byte = bytes + (elf_file_bytes_at(elf, mutation->addresses[i], 1) - elf->bytes);
        *byte = mutation->flip ? *byte ^ mutation->flip : MUTATION_TRAP;
    }
    return g_file_set_contents_full(path, (const char *)bytes, (gssize)elf->size, G_FILE_SET_CONTENTS_NONE,
                                    0600, error);
}
