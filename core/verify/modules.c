#include "core/verify/modules.h"

#include <signal.h>

#include "core/image/case_tables.h"
#include "core/image/hash.h"
#include "core/image/registrars.h"
#include "core/verify/listed_cases.h"
#include "schemas/dump_format.h"

enum { CODE_BUDGET = 128 << 20, MODULE_BUDGET = 512, MOST_READERS = 8 };

static void read_linkage(Module *module)
{
    module->exports = g_hash_table_new(g_str_hash, g_str_equal);
    module->imports = g_hash_table_new(g_str_hash, g_str_equal);
    if (!module->elf)
        return;
    if (module->is_project)
        elf_file_read_relocations(module->elf);
    EACH (const ElfRelocation, relocation, module->elf->relocations)
        if (relocation->type == R_X86_64_COPY && relocation->symbol)
            g_hash_table_insert(module->imports, (gpointer)relocation->symbol->name,
                                (gpointer)relocation->symbol);
    EACH (const ElfSymbol, symbol, module->elf->dynamic_symbols) {
        const ElfRelocation *at_symbol =
            symbol->defined && symbol->size ? elf_file_relocation_at(module->elf, symbol->address) : NULL;
        bool is_copy = at_symbol && at_symbol->type == R_X86_64_COPY;
        if (symbol->binding != STB_LOCAL && !symbol->absolute)
            g_hash_table_insert(symbol->defined && !is_copy ? module->exports : module->imports,
                                (gpointer)symbol->name, (gpointer)symbol);
    }
}

Module *modules_get(World *world, const char *subject)
{
    Module *module = g_hash_table_lookup(world->modules, subject);
    if (module)
        return module;
    module = g_new0(Module, 1);
    module->path = project_absolute(world->project, subject);
    module->is_project = project_owns_module(world->project, module->path);
    module->identity = file_identity(world_status(world, module->path));
    module->elf = elf_file_open(world_file(world, module->path), NULL);
    read_linkage(module);
    g_hash_table_insert(world->modules, g_strdup(subject), module);
    return module;
}

void module_free(Module *module)
{
    g_clear_pointer(&module->piece_counts, g_hash_table_unref);
    g_hash_table_unref(module->exports);
    g_hash_table_unref(module->imports);
    image_free(module->image);
    elf_file_free(module->elf);
    g_mutex_clear(&module->lock);
    g_free(module->sources);
    g_free(module->path);
    g_free(module);
}

static void read_image(gpointer pointer, gpointer world_pointer)
{
    Module *module = pointer;
    const World *world = world_pointer;
    g_mutex_lock(&module->lock);
    g_autoptr(Image) image = module->has_tried_image ? NULL : image_open(world_file(world, module->path), NULL);
    module->has_tried_image = true;
    if (image && image->has_functions) {
        image_link(image, world->project->root);
        module->image = g_steal_pointer(&image);
    }
    g_mutex_unlock(&module->lock);
}

static void want_image(World *world, Module *module)
{
    EACH (const GElf_Phdr, segment, module->elf->segments)
        world->wanted_code += !module->wants_image && segment->p_flags & PF_X ? segment->p_filesz : 0;
    module->wants_image = true;
}

Image *module_image(World *world, Module *module)
{
    if (!module->elf)
        return NULL;
    want_image(world, module);
    read_image(module, world);
    return module->image;
}

/* Signals are for the first thread, which may be waiting for them. */
static GThreadPool *start_readers(World *world)
{
    sigset_t all;
    sigset_t old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    GThreadPool *readers = g_thread_pool_new(
        read_image, world, CLAMP((int)g_get_num_processors() - 1, 1, MOST_READERS), true, NULL);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return readers;
}

bool modules_read_ahead(World *world, const char *subject)
{
    if (world->wanted_code > CODE_BUDGET / 2 || g_hash_table_size(world->modules) > MODULE_BUDGET / 2)
        return false;
    Module *module = modules_get(world, subject);
    if (!module->elf || module->wants_image)
        return true;
    want_image(world, module);
    world->readers = world->readers ? world->readers : start_readers(world);
    return world->readers && g_thread_pool_push(world->readers, module, NULL);
}

void modules_stop_reading(World *world)
{
    if (world->readers)
        g_thread_pool_free(g_steal_pointer(&world->readers), true, true);
}

const SourcePlace *module_sources(Module *module)
{
    module->sources = module->sources ? module->sources : sources_find(module->image);
    return module->sources;
}

bool modules_use_framework(World *world, const char *subject, const Framework *framework)
{
    const Image *image = module_image(world, modules_get(world, subject));

    for (uint32_t i = 0; image && i < image->data_first; i++)
        if (image_atom(image, i)->symbol && symbol_matches_any(image_atom(image, i)->symbol, framework->own))
            return true;
    return false;
}

bool modules_are_heavy(World *world)
{
    return world->wanted_code > CODE_BUDGET || g_hash_table_size(world->modules) > MODULE_BUDGET;
}

bool modules_have_changed(World *world)
{
    EACH_ENTRY (subject, const Module, module, world->modules)
        if (module->identity != file_identity(world_status(world, module->path)))
            return true;
    return false;
}

void modules_trim(World *world)
{
    modules_stop_reading(world);
    world->wanted_code = 0;
    g_hash_table_remove_all(world->module_versions);
    g_hash_table_remove_all(world->modules);
}

static guint count_pieces(Module *module, uint64_t hash)
{
    const Image *image = module->image;
    if (!module->piece_counts) {
        module->piece_counts = g_hash_table_new(NULL, NULL);
        for (uint32_t i = image->data_first; i < image->atoms->len; i++) {
            if (image_atom(image, i)->name)
                continue;
            gpointer key = GSIZE_TO_POINTER(hash_atom(module->image, i, HASH_EXACT).low);
            g_hash_table_insert(
                module->piece_counts, key,
                GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(module->piece_counts, key)) + 1));
        }
    }
    return GPOINTER_TO_UINT(g_hash_table_lookup(module->piece_counts, GSIZE_TO_POINTER(hash)));
}

/* Data without a name is known by its content and by how often that occurs. It holds while none is missing. */
char *module_watch_name(Module *module, uint32_t index)
{
    const Atom *atom = image_atom(module->image, index);
    uint64_t hash = atom->name ? 0 : hash_atom(module->image, index, HASH_EXACT).low;
    return atom->name ? g_strdup(atom->name) : g_strdup_printf("#%016lx %u", hash, count_pieces(module, hash));
}

static Digest observe_piece(Module *module, const char *name)
{
    char *count = NULL;
    uint64_t hash = g_ascii_strtoull(name + 1, &count, 16);
    return (Digest){count_pieces(module, hash) >= g_ascii_strtoull(count, NULL, 10), 0};
}

static Digest observe_export(Module *module, const char *name)
{
    const ElfSymbol *symbol = g_hash_table_lookup(module->exports, name);
    if (!symbol)
        return digest_text("not exported");
    Digest digest = digest_mix_number(digest_text(symbol->version), symbol->type);
    uint32_t index = symbol->type == STT_TLS ? NO_ATOM : image_data_at(module->image, symbol->address);
    return index == NO_ATOM ? digest : digest_mix(digest, hash_atom(module->image, index, HASH_EXACT));
}

/* Two inline copies of one C++ function are the same function, whichever of them wins. */
static Digest hash_definitions(const GPtrArray *modules, const char *name, bool *is_contested)
{
    Digest digest = digest_text(name);
    guint count = 0;
    bool is_strong = false;
    EACH_POINTER (const Module, module, modules) {
        const ElfSymbol *symbol = g_hash_table_lookup(module->exports, name);
        const ElfSymbol *import = g_hash_table_lookup(module->imports, name);
        *is_contested |= import && import->binding == STB_WEAK;
        if (!symbol)
            continue;
        digest = digest_mix_number(digest, module_index);
        is_strong |= symbol->binding == STB_GLOBAL || !g_str_has_prefix(name, "_Z");
        count++;
    }
    *is_contested |= count > 1 && is_strong;
    return count ? digest : DIGEST_UNKNOWN;
}

/* The names whose meaning depends on which module defines them, and those that none does. */
static Digest observe_bindings(World *world, const char *subjects)
{
    g_auto(GStrv) list = g_strsplit(subjects, "\n", -1);
    g_autoptr(GPtrArray) modules = g_ptr_array_new();
    for (char **subject = list; *subject; subject++)
        g_ptr_array_add(modules, modules_get(world, *subject));

    Digest sum = digest_text("bindings");
    EACH_POINTER (const Module, module, modules) {
        if (!module->is_project)
            continue;
        EACH_ENTRY (name, const ElfSymbol, symbol, module->exports) {
            bool is_contested = false;
            Digest definitions = hash_definitions(modules, name, &is_contested);
            sum = is_contested ? digest_add(sum, definitions) : sum;
        }
        EACH_ENTRY (name, const ElfSymbol, symbol, module->imports) {
            bool is_contested = false;
            if (symbol->binding != STB_WEAK && !digest_known(hash_definitions(modules, name, &is_contested)))
                sum = digest_add(sum, digest_text(name));
        }
    }
    return sum;
}

static Digest observe(World *world, FactKind kind, const char *subject, const char *name)
{
    if (kind == FACT_BINDINGS)
        return observe_bindings(world, subject);
    Module *module = modules_get(world, subject);
    if (kind == FACT_LOADED_BYTES)
        return module->elf ? hash_loaded_bytes(module->elf) : DIGEST_UNKNOWN;
    Image *image = module_image(world, module);
    if (!image)
        return DIGEST_UNKNOWN;
    if (kind == FACT_MODULE_WIDE)
        return hash_module(image, !*name);
    if (kind == FACT_REGISTRARS)
        return registrars_hash_summary(image);
    if (kind == FACT_CASE_LIST)
        return registrars_hash_exactly(image);
    if (kind == FACT_ENTRY)
        return case_tables_entry(image, name) ? case_tables_entry(image, name)->version : DIGEST_UNKNOWN;
    if (kind == FACT_LISTER)
        return digest_text(name);
    if (kind == FACT_LISTED) {
        g_autoptr(Lister) lister = listed_cases_find_new(image, name, world->project->settings);
        return lister ? lister->rest : digest_text("an entry is gone");
    }
    if (kind == FACT_EXPORT)
        return observe_export(module, name);
    if (kind == FACT_WATCHED && *name == '#')
        return observe_piece(module, name);
    uint32_t index = image_find(image, name);
    return index == NO_ATOM
               ? DIGEST_UNKNOWN
               : hash_atom(image, index,
                           kind == FACT_FUNCTION_WITHOUT_LINES || kind == FACT_UNSTABLE ? HASH_WITHOUT_LINES
                                                                                        : HASH_EXACT);
}

/* What is about a whole module takes long enough to be worth remembering. */
Digest modules_observe(World *world, FactKind kind, const char *subject, const char *name)
{
    if (*name && kind != FACT_MODULE_WIDE)
        return observe(world, kind, subject, name);
    g_autofree char *key = g_strdup_printf("%d %s %s", kind, name, subject);
    Digest *version = g_hash_table_lookup(world->module_versions, key);
    if (!version) {
        version = g_new(Digest, 1);
        *version = observe(world, kind, subject, name);
        g_hash_table_insert(world->module_versions, g_steal_pointer(&key), version);
    }
    return *version;
}
