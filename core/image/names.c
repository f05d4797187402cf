/*
 * Gives each atom a name of its own. Any naming is safe as long as no two atoms share a name; the work
 * here is for names that stay the same when unrelated code is added or moved.
 */
#include "core/image/stages.h"

static bool is_number(const char *text, size_t length)
{
    return length && strspn(text, "0123456789") >= length;
}

/* Drops what compilers and linkers number as they go. True if there was a counter. */
static bool append_without_counters(GString *name, const char *symbol, bool is_code)
{
    bool had_counter = false;
    size_t length = strcspn(symbol + 1, ".") + 1;
    g_string_append_len(name, symbol, (gssize)length);
    for (const char *part = symbol + length; *part; part += length + 1) {
        length = strcspn(part + 1, ".");
        bool is_lto = g_str_has_prefix(part, ".llvm.") || g_str_has_prefix(part, ".lto_priv.");
        if (is_lto)
            length += 1 + strcspn(part + length + 2, ".");
        else if (!is_code && is_number(part + 1, length))
            had_counter = true;
        else
            g_string_append_len(name, part, (gssize)length + 1);
    }
    return had_counter;
}

/* Rust's code units and LTO's partitions have names that change from build to build. */
static bool is_steady_file(const char *file)
{
    return g_str_equal(file, "section") ||
           (strchr(file, '.') && !strstr(file, "-cgu.") && !g_str_has_suffix(file, ".o"));
}

static void claim(Image *image, uint32_t index, GString *name, GHashTable *twins)
{
    for (uint32_t first = 0; (first = image_find(image, name->str)) != NO_ATOM;) {
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(twins, GUINT_TO_POINTER(first))) + 1;
        g_hash_table_insert(twins, GUINT_TO_POINTER(first), GUINT_TO_POINTER(count));
        g_string_append_printf(name, " #%u", count + 1);
    }
    Atom *atom = image_atom(image, index);
    atom->name = g_string_chunk_insert(image->texts, name->str);
    g_hash_table_insert(image->by_name, (gpointer)atom->name, GUINT_TO_POINTER(index + 1));
}

static void append_owner(GString *name, const Image *image, const Atom *atom)
{
    enum { LONGEST_OWNER = 1024 }; /* so that a chain of unnamed data does not grow its names for ever */
    const char *owner = atom->owner == NO_ATOM ? NULL : image_atom(image, atom->owner)->name;
    if (owner && strlen(owner) < LONGEST_OWNER)
        g_string_append_printf(name, " of %s", owner);
}

static void compose_name(GString *name, const Image *image, const Atom *atom)
{
    g_string_truncate(name, 0);
    if (!atom->symbol || !*atom->symbol) {
        g_string_append(name, atom_is_code(atom) ? "code" : "data");
        append_owner(name, image, atom);
        return;
    }
    if (is_steady_file(atom->file))
        g_string_append_c(g_string_append(name, atom->file), ':');
    g_autofree char *labelled = registrars_label(image, atom);
    /* gcc names a file's initializer after the first thing that the file defines. */
    if (g_str_has_prefix(atom->symbol, "_GLOBAL__sub_I_"))
        g_string_append(g_string_append(name, "_GLOBAL__sub_I"), atom->kind == ATOM_FRAGMENT ? ".cold" : "");
    else if (append_without_counters(name, labelled ? labelled : atom->symbol, atom_is_code(atom)))
        append_owner(name, image, atom);
}

/* Other modules know an atom by each of its exported names. */
static void note_exports(Image *image)
{
    EACH (const ElfSymbol, symbol, image->elf->dynamic_symbols) {
        if (!symbol->defined || symbol->absolute || symbol->type == STT_TLS)
            continue;
        uint32_t index = image_code_at(image, symbol->address);
        index = index == NO_ATOM ? image_data_at(image, symbol->address) : index;
        if (index == NO_ATOM || (symbol->type == STT_NOTYPE && !atom_is_code(image_atom(image, index))))
            continue;
        Atom *atom = image_atom(image, index);
        Digest export = digest_mix_text(digest_text(symbol->name), symbol->version);
        atom->traits =
            digest_add(atom->traits, digest_mix(export, (Digest){symbol->address - atom->start, symbol->type}));
        atom->exported = true;
    }
}

void names_assign(Image *image)
{
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GHashTable) twins = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < image->atoms->len; i++) {
        const Atom *atom = image_atom(image, i);
        if (atom->name || (atom->kind == ATOM_PIECE &&
                           (!atom->writable || (atom->owner == NO_ATOM && !atom->reference_count))))
            continue;
        compose_name(name, image, atom);
        claim(image, i, name, twins);
    }
    note_exports(image);
}
