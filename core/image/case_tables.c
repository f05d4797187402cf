#include "core/image/case_tables.h"

#include "core/image/hash.h"
#include "core/image/machine.h"
#include "core/image/stages.h"
#include "core/image/strings.h"

enum { WORD = 8, MOST_ENTRIES = 1 << 20, MOST_WORDS = 64 };

typedef struct {
    Image *image;
    const CaseTable *layout;
    CaseTables *tables;
    TableEntry *entry; /* the one being read */
} Reader;

static void entry_free(gpointer pointer)
{
    TableEntry *entry = pointer;
    g_array_unref(entry->leads_to);
    g_free(entry->name);
    g_free(entry);
}

void case_tables_free(CaseTables *tables)
{
    if (!tables)
        return;
    g_hash_table_unref(tables->by_name);
    g_ptr_array_unref(tables->entries);
    g_array_unref(tables->atoms);
    g_free(tables);
}

const TableEntry *case_tables_entry(const Image *image, const char *name)
{
    return image->case_tables ? g_hash_table_lookup(image->case_tables->by_name, name) : NULL;
}

static void begin_entry(Reader *reader, Digest version)
{
    reader->entry = g_new(TableEntry, 1);
    *reader->entry = (TableEntry){NULL, version, g_array_new(false, false, sizeof(uint32_t))};
    g_ptr_array_add(reader->tables->entries, reader->entry);
}

static bool end_entry(Reader *reader)
{
    TableEntry *entry = reader->entry;
    return entry->name && *entry->name && !strchr(entry->name, '\n') &&
           g_hash_table_insert(reader->tables->by_name, entry->name, entry);
}

/* The pointer at that distance into some data, or NULL. */
static const Reference *pointer_in(const Image *image, const Atom *data, uint64_t offset)
{
    EACH_REFERENCE (pointer, image, data)
        if (pointer->site == data->start + offset && pointer->atom != NO_ATOM)
            return pointer;
    return NULL;
}

static const char *text_at(const Image *image, uint64_t address)
{
    uint32_t index = image_data_at(image, address);
    return index == NO_ATOM || image_atom(image, index)->writable ? NULL : strings_at(image, address);
}

/* Takes the data that starts at an address as a part of the tables. NULL if none starts there. */
static Atom *claim_data(Reader *reader, uint64_t address)
{
    uint32_t index = image_data_at(reader->image, address);
    if (index == NO_ATOM || image_atom(reader->image, index)->start != address)
        return NULL;
    g_array_append_val(reader->tables->atoms, index);
    return image_atom(reader->image, index);
}

/* False unless the word is null, a C string or a function. */
static bool mix_word(const Image *image, uint64_t word, Digest *version, GArray *functions)
{
    uint32_t index = image_code_at(image, word);
    const Atom *function = index == NO_ATOM ? NULL : image_atom(image, index);
    const char *text = word ? text_at(image, word) : "";
    if (function && function->kind == ATOM_FUNCTION && function->start == word) {
        text = function->name;
        if (functions)
            g_array_append_val(functions, index);
    }
    *version = digest_mix_text(digest_mix_number(*version, function ? 2 : word != 0), text ? text : "");
    return text;
}

/* Its name, and then only functions. */
static bool read_plain_entry(Reader *reader, const uint64_t *words)
{
    reader->entry->name = g_strdup(text_at(reader->image, words[0]));
    for (unsigned i = 0; i < reader->layout->words; i++)
        if ((i && image_data_at(reader->image, words[i]) != NO_ATOM) ||
            !mix_word(reader->image, words[i], &reader->entry->version, reader->entry->leads_to))
            return false;
    return true;
}

/* The first line and column of the case's name, and the last. */
static bool is_source_span(const uint64_t *words)
{
    enum { MOST_LINES = 1 << 24 };
    for (int i = 0; i < 4; i++)
        if (!words[i] || words[i] >= MOST_LINES)
            return false;
    return words[0] <= words[2];
}

/* Rust fixes no layout. The name is the last text before the file's, and the place in that file comes after. */
static bool read_rust_description(Reader *reader, const Machine *machine, uint64_t address)
{
    const Image *image = reader->image;
    TableEntry *entry = reader->entry;
    const Atom *description = claim_data(reader, address);
    uint64_t words[MOST_WORDS + 4] = {0};
    if (!description || description->size > (uint64_t)MOST_WORDS * WORD ||
        !machine_read(machine, address, description->size, words))
        return false;
    g_autofree char *last_text = NULL;
    bool has_span = false;
    for (uint64_t i = 0; i * WORD < description->size; i++) {
        const Reference *pointer = pointer_in(image, description, i * WORD);
        if (!pointer && entry->name && !has_span && is_source_span(words + i)) {
            has_span = true;
            i += 3;
        } else if (!pointer) {
            entry->version = words[i] ? digest_mix(entry->version, (Digest){i, words[i]}) : entry->version;
        } else if (pointer->atom < image->code_count) {
            if (!mix_word(image, words[i], &entry->version, entry->leads_to))
                return false;
        } else {
            const char *text = (const char *)elf_file_bytes_at(image->elf, words[i], words[i + 1]);
            if (!text)
                return false;
            entry->version = digest_mix(digest_mix_number(entry->version, i), digest_bytes(text, words[i + 1]));
            char *copy = g_strndup(text, words[++i]);
            if (!entry->name && g_str_has_suffix(copy, ".rs"))
                entry->name = g_steal_pointer(&last_text);
            g_free(last_text);
            last_text = copy;
        }
    }
    return entry->leads_to->len == 1;
}

static bool read_call(Reader *reader, const Machine *machine, const Atom *caller)
{
    const CaseTable *layout = reader->layout;
    Digest group = digest_text(caller->name);
    for (unsigned i = 0; i < layout->arguments; i++)
        if (i - layout->table_argument > 1 &&
            !mix_word(reader->image, machine_argument(machine, i), &group, NULL))
            return false;
    reader->tables->rest = digest_mix(reader->tables->rest, group);
    uint64_t count = machine_argument(machine, layout->table_argument + 1U);
    g_autofree uint64_t *words = count <= MOST_ENTRIES ? g_new(uint64_t, count * layout->words) : NULL;
    if (!words || !machine_read(machine, machine_argument(machine, layout->table_argument),
                                count * layout->words * WORD, words))
        return false;
    for (const uint64_t *next = words; count--; next += layout->words) {
        begin_entry(reader, group);
        if (!(reader->tables->framework->is_named_by_table ? read_rust_description(reader, machine, *next)
                                                           : read_plain_entry(reader, next)) ||
            !end_entry(reader))
            return false;
    }
    return true;
}

/* False unless the function does nothing but hand tables over. */
static bool read_function(Reader *reader, uint32_t index)
{
    const Image *image = reader->image;
    const Atom *function = image_atom(image, index);
    g_autoptr(Machine) machine = machine_new(image, function);
    const char *callee = NULL;
    MachineStop stop;
    while ((stop = machine_run(machine, &callee)) == MACHINE_CALLS)
        if (!symbol_matches(callee, reader->layout->runner) || !read_call(reader, machine, function))
            return false;
    reader->tables->rest = digest_mix_number(reader->tables->rest, machine_result(machine));
    g_array_append_val(reader->tables->atoms, index);
    EACH_REFERENCE (reference, image, function)
        if (reference->atom != NO_ATOM && reference->atom >= image->data_first &&
            image_atom(image, reference->atom)->reference_count)
            g_array_append_val(reader->tables->atoms, reference->atom);
    return stop == MACHINE_RETURNS;
}

static bool refers_to(const Image *image, const Atom *function, uint32_t target)
{
    EACH_REFERENCE (reference, image, function)
        if (reference->atom == target)
            return true;
    return false;
}

static bool read_callers(Reader *reader, uint32_t runner)
{
    Digest sum = DIGEST_UNKNOWN;
    for (uint32_t i = 0; i < reader->image->code_count; i++) {
        const Atom *caller = image_atom(reader->image, i);
        if (i == runner || !refers_to(reader->image, caller, runner))
            continue;
        reader->tables->rest = DIGEST_UNKNOWN;
        if (!caller->probed || caller->opaque || !read_function(reader, i))
            return false;
        sum = digest_add(sum, reader->tables->rest);
    }
    reader->tables->rest = sum;
    return true;
}

static bool read_gathered_description(Reader *reader, const Reference *pointer)
{
    Image *image = reader->image;
    const Atom *description = claim_data(reader, pointer->target);
    const Reference *own = description ? pointer_in(image, description, 0) : NULL;
    const Reference *suite = description ? pointer_in(image, description, WORD) : NULL;
    const Reference *more = description ? pointer_in(image, description, reader->layout->details) : NULL;
    Atom *details = more ? claim_data(reader, more->target) : NULL;
    if (!own || !suite || !details || !text_at(image, own->target) || !text_at(image, suite->target))
        return false;
    reader->entry->name = g_strconcat(text_at(image, suite->target), "/", text_at(image, own->target), NULL);
    g_array_append_val(reader->entry->leads_to, pointer->atom);
    lines_add_to_data(image, details, reader->layout->line);
    return true;
}

static bool read_section(Reader *reader, uint32_t index)
{
    Image *image = reader->image;
    const Atom *section = image_atom(image, index);
    g_array_append_val(reader->tables->atoms, index);
    for (uint32_t i = 0; i < section->reference_count; i++) {
        Reference pointer = g_array_index(image->references, Reference, section->first_reference + i);
        begin_entry(reader, DIGEST_UNKNOWN);
        if (!read_gathered_description(reader, &pointer) || !end_entry(reader))
            return false;
    }
    EACH_POINTER (TableEntry, entry, reader->tables->entries)
        entry->version = hash_atom(image, g_array_index(entry->leads_to, uint32_t, 0), HASH_WITHOUT_LINES);
    return true;
}

/* The framework's runner or its section, or NO_ATOM. */
static uint32_t find_sign(const Image *image, const CaseTable *layout)
{
    uint32_t end = layout->runner ? image->data_first : image->atoms->len;
    for (uint32_t i = layout->runner ? 0 : image->data_first; i < end; i++) {
        const char *symbol = image_atom(image, i)->symbol;
        if (symbol && symbol_matches(symbol, layout->runner ? layout->runner : layout->section))
            return i;
    }
    return NO_ATOM;
}

static CaseTables *read_tables(Image *image, const Framework *framework)
{
    uint32_t sign = framework->table ? find_sign(image, framework->table) : NO_ATOM;
    if (sign == NO_ATOM)
        return NULL;
    CaseTables *tables = g_new(CaseTables, 1);
    *tables = (CaseTables){framework, g_ptr_array_new_with_free_func(entry_free),
                           g_hash_table_new(g_str_hash, g_str_equal),
                           g_array_new(false, false, sizeof(uint32_t)), digest_text(framework->name)};
    Reader reader = {image, framework->table, tables, NULL};
    if ((framework->table->runner ? read_callers : read_section)(&reader, sign) && tables->entries->len)
        return tables;
    case_tables_free(tables);
    return NULL;
}

void case_tables_find(Image *image)
{
    EACH_FRAMEWORK (framework)
        image->case_tables = image->case_tables ? image->case_tables : read_tables(image, framework);
    if (!image->case_tables)
        return;
    image->has_registrars = true;
    EACH (const uint32_t, index, image->case_tables->atoms)
        image_atom(image, *index)->only_registers = true;
}
