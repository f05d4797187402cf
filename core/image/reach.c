#include "core/image/reach.h"

#include "core/image/hash.h"
#include "core/image/watch.h"

#include <string.h>

/* What one atom leads to without a probe noticing, once that has been asked. */
typedef struct {
    uint32_t first, middle, end; /* in `edges`: first its targets, then the neighbours that it watches */
    uint8_t range;
    bool knows_targets, knows_neighbours;
} Edges;

typedef struct {
    uint32_t atom;
    ReachRole role;
} Edge;

/* What is only watched is followed, but its own neighbours are not watched: that would spread to all data. */
typedef enum { UNSEEN, GUESSED, CERTAIN } Depth;

struct Reach {
    Image *image;
    Units *units;
    uint8_t *roles;
    uint8_t *depths; /* Depth */
    uint8_t *base_roles, *base_depths;
    WatchRange base_range;
    bool has_base;
    GArray *atoms;
    GArray *pending; /* uint32_t: atoms whose references have yet to be followed */
    WatchRange range;

    Edges *by_atom;
    GArray *edges;
    GArray *neighbours;                /* uint32_t: room for one atom's */
    GArray *at_load;                   /* uint32_t */
    GArray *covered[WATCH_TABLES + 1]; /* uint32_t, by range; or NULL */
};

/* Calls from here are made before any probe is armed, so they are followed through probed functions too. */
static void add_early_code(const Image *image, uint64_t address, GArray *found, GHashTable *seen)
{
    uint32_t start = image_code_at(image, address);
    guint next = found->len;
    if (start != NO_ATOM && g_hash_table_add(seen, GUINT_TO_POINTER(start)))
        g_array_append_val(found, start);
    for (; next < found->len; next++)
        EACH_REFERENCE (reference, image, image_atom(image, g_array_index(found, uint32_t, next)))
            if (reference->atom != NO_ATOM && g_hash_table_add(seen, GUINT_TO_POINTER(reference->atom)))
                g_array_append_val(found, reference->atom);
}

static GArray *find_atoms_at_load(const Image *image)
{
    const ElfFile *elf = image->elf;
    GArray *found = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    EACH (const ElfRelocation, relocation, elf->relocations)
        if (relocation->type == R_X86_64_IRELATIVE)
            add_early_code(image, relocation->addend, found, seen);
    EACH (const ElfSymbol, symbol, elf->dynamic_symbols)
        if (symbol->defined &&
            (symbol->type == STT_GNU_IFUNC || word_in(symbol->name, "malloc calloc realloc free")))
            add_early_code(image, symbol->address, found, seen);

    const GElf_Dyn *init = elf_file_dynamic(elf, DT_INIT);
    const GElf_Dyn *fini = elf_file_dynamic(elf, DT_FINI);
    const uint64_t entries[] = {elf->entry, init ? init->d_un.d_ptr : 0, fini ? fini->d_un.d_ptr : 0};
    for (size_t i = 0; i < G_N_ELEMENTS(entries); i++) {
        uint32_t index = image_code_at(image, entries[i]);
        if (index != NO_ATOM && !image_atom(image, index)->probed)
            g_array_append_val(found, index);
    }
    for (uint32_t i = 0; i < image->atoms->len; i++) {
        const Atom *atom = image_atom(image, i);
        if (atom_is_code(atom) ? atom->exported && !atom->probed : hash_is_module_wide(image, atom))
            g_array_append_val(found, i);
    }
    return found;
}

Reach *reach_new(Image *image, bool no_source_spells_nul)
{
    Reach *reach = g_new0(Reach, 1);
    reach->image = image;
    reach->units = units_read(image->elf);
    reach->units->no_source_spells_nul = no_source_spells_nul;
    reach->roles = g_new0(uint8_t, image->atoms->len + 1);
    reach->base_roles = g_new0(uint8_t, image->atoms->len + 1);
    reach->base_depths = g_new0(uint8_t, image->atoms->len + 1);
    reach->atoms = g_array_sized_new(false, false, sizeof(uint32_t), image->atoms->len);
    reach->depths = g_new0(uint8_t, image->atoms->len + 1);
    reach->pending = g_array_sized_new(false, false, sizeof(uint32_t), CERTAIN * image->atoms->len);
    reach->by_atom = g_new0(Edges, image->atoms->len + 1);
    reach->edges = g_array_new(false, false, sizeof(Edge));
    reach->neighbours = g_array_new(false, false, sizeof(uint32_t));
    reach->at_load = find_atoms_at_load(image);
    return reach;
}

void reach_free(Reach *reach)
{
    if (!reach)
        return;
    units_free(reach->units);
    for (size_t i = 0; i < G_N_ELEMENTS(reach->covered); i++)
        g_clear_pointer(&reach->covered[i], g_array_unref);
    g_array_unref(reach->atoms);
    g_array_unref(reach->neighbours);
    g_array_unref(reach->at_load);
    g_array_unref(reach->pending);
    g_free(reach->base_roles);
    g_free(reach->base_depths);
    g_free(reach->depths);
    g_free(reach->roles);
    g_free(reach->by_atom);
    g_array_unref(reach->edges);
    g_free(reach);
}

/* Both lists have room for all that can come. */
static void note(Reach *reach, uint32_t index, ReachRole role, Depth depth)
{
    if (role <= reach->roles[index] && depth <= reach->depths[index])
        return;
    if (reach->roles[index] == reach->base_roles[index] && reach->depths[index] == reach->base_depths[index])
        g_array_index(reach->atoms, uint32_t, reach->atoms->len++) = index;
    if (depth > reach->depths[index]) {
        reach->depths[index] = (uint8_t)depth;
        g_array_index(reach->pending, uint32_t, reach->pending->len++) = index;
    }
    reach->roles[index] = (uint8_t)MAX(reach->roles[index], role);
}

/* Each case of a program may ask again. */
static GArray *find_covered(Reach *reach)
{
    GArray **covered = &reach->covered[reach->range];
    if (*covered)
        return *covered;
    *covered = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = reach->image->data_first; i < reach->image->atoms->len; i++)
        if (watch_covers(reach->image, reach->range, image_atom(reach->image, i)))
            g_array_append_val(*covered, i);
    return *covered;
}

static ReachRole role_of_target(const Image *image, const Reference *reference)
{
    if (reference->atom == NO_ATOM || reference->report_only)
        return REACH_NONE;
    const Atom *target = image_atom(image, reference->atom);
    if (target->kind == ATOM_IMPORT)
        return REACH_IMPORTED;
    if (hash_includes(image, reference))
        return REACH_INCLUDED;
    return target->kind == ATOM_FUNCTION && !target->probed ? REACH_UNPROBED : REACH_NONE;
}

static void find_edges(Reach *reach, uint32_t index, bool with_neighbours)
{
    const Image *image = reach->image;
    Edges *edges = &reach->by_atom[index];
    *edges = (Edges){reach->edges->len, .knows_targets = true, .knows_neighbours = with_neighbours};
    EACH_REFERENCE (reference, image, image_atom(image, index)) {
        Edge edge = {reference->atom, role_of_target(image, reference)};
        if (edge.role)
            g_array_append_val(reach->edges, edge);
    }
    edges->middle = reach->edges->len;
    reach->neighbours->len = 0;
    if (with_neighbours)
        edges->range = (uint8_t)watch_neighbours(image, reach->units, index, reach->neighbours);
    EACH (const uint32_t, neighbour, reach->neighbours)
        g_array_append_val(reach->edges, ((Edge){*neighbour, REACH_WATCHED}));
    edges->end = reach->edges->len;
}

static void follow(Reach *reach, uint32_t index)
{
    Depth depth = reach->depths[index];
    const Edges *edges = &reach->by_atom[index];
    if (!(depth == CERTAIN ? edges->knows_neighbours : edges->knows_targets))
        find_edges(reach, index, depth == CERTAIN);
    for (uint32_t i = edges->first; i < (depth == CERTAIN ? edges->end : edges->middle); i++) {
        Edge edge = g_array_index(reach->edges, Edge, i);
        note(reach, edge.atom, edge.role, i < edges->middle ? depth : GUESSED);
    }
    if (depth != CERTAIN || edges->range <= reach->range)
        return;
    reach->range = edges->range;
    const GArray *all = find_covered(reach);
    EACH (const uint32_t, covered, all)
        note(reach, *covered, REACH_WATCHED, GUESSED);
}

static void add(Reach *reach, uint32_t index, ReachRole role, Depth depth)
{
    note(reach, index, role, depth);
    for (guint i = 0; i < reach->pending->len; i++)
        follow(reach, g_array_index(reach->pending, uint32_t, i));
    reach->pending->len = 0;
}

void reach_add(Reach *reach, uint32_t index, ReachRole role)
{
    add(reach, index, role, CERTAIN);
}

void reach_add_unprobed_from(Reach *reach, uint32_t index)
{
    add(reach, index, REACH_INCLUDED, GUESSED);
}

void reach_set_base(Reach *reach)
{
    EACH (const uint32_t, index, reach->atoms) {
        reach->base_roles[*index] = reach->roles[*index];
        reach->base_depths[*index] = reach->depths[*index];
    }
    reach->base_range = reach->range;
    reach->has_base = true;
    reach->atoms->len = 0;
}

void reach_rewind(Reach *reach)
{
    EACH (const uint32_t, index, reach->atoms) {
        reach->roles[*index] = reach->base_roles[*index];
        reach->depths[*index] = reach->base_depths[*index];
    }
    reach->range = reach->base_range;
    reach->atoms->len = 0;
}

void reach_restart(Reach *reach)
{
    uint8_t *const tables[] = {reach->roles, reach->depths, reach->base_roles, reach->base_depths};
    for (size_t i = 0; reach->has_base && i < G_N_ELEMENTS(tables); i++)
        memset(tables[i], 0, reach->image->atoms->len);
    reach->has_base = false;
    reach->base_range = WATCH_NEAR;
    reach_rewind(reach);
    EACH (const uint32_t, index, reach->at_load) {
        const Atom *atom = image_atom(reach->image, *index);
        if (atom->kind == ATOM_IMPORT)
            reach_add(reach, *index, REACH_IMPORTED);
        else if (hash_is_left_over(atom))
            reach_add(reach, *index, REACH_WATCHED);
        else
            reach_add(reach, *index, atom_is_code(atom) ? REACH_UNPROBED : REACH_INCLUDED);
    }
}

GArray *reach_atoms(const Reach *reach)
{
    return reach->atoms;
}

ReachRole reach_role(const Reach *reach, uint32_t index)
{
    return reach->roles[index];
}
