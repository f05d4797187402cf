#include "core/image/registrars.h"

#include "core/framework/framework.h"
#include "core/image/case_tables.h"
#include "core/image/hash.h"
#include "core/image/stages.h"
#include "core/image/strings.h"

#include <stddef.h>
#include <string.h>

enum { LONGEST_NAME = 4096 };

/* Whether the symbol matches that list in the Registration of any framework. */
static bool is_in(const char *symbol, size_t list)
{
    EACH_FRAMEWORK (framework)
        if (symbol && framework->registration &&
            symbol_matches_any(symbol, G_STRUCT_MEMBER(Patterns, framework->registration, list)))
            return true;
    return false;
}

bool registrars_is_initializer(const Atom *function)
{
    return function->symbol &&
           symbol_matches_any(function->symbol, PATTERNS("_GLOBAL__sub_I_*", "__cxx_global_var_init*",
                                                         "_Z41__static_initialization_and_destruction_0*"));
}

static bool may_register(const Atom *atom)
{
    return atom->kind == ATOM_FUNCTION &&
           (registrars_is_initializer(atom) || is_in(atom->symbol, offsetof(Registration, glue)));
}

bool registrars_is_per_case(const Atom *atom)
{
    return is_in(atom->symbol, offsetof(Registration, per_case));
}

static const Registration *registration_ended_by(const Atom *function)
{
    EACH_FRAMEWORK (framework)
        if (function->symbol && framework->registration && framework->registration->call &&
            symbol_matches(function->symbol, framework->registration->call))
            return framework->registration;
    return NULL;
}

const char *registrars_text_of(const Image *image, const Reference *reference)
{
    return image_atom(image, reference->atom)->is_text ? strings_at(image, reference->target) : NULL;
}

static bool is_allowed(const Image *image, const Reference *reference)
{
    if (reference->atom == NO_ATOM)
        return true;
    const Atom *target = image_atom(image, reference->atom);
    if (target->kind == ATOM_PIECE)
        return !target->writable &&
               !is_in(registrars_text_of(image, reference), offsetof(Registration, vetoes));
    /* A function's address only goes to a helper, and is part of the summary. */
    if (target->kind == ATOM_FUNCTION && reference->kind != REFERENCE_BRANCH)
        return true;
    if (reference->kind != REFERENCE_BRANCH && registrars_is_per_case(target))
        return true;
    return registrars_is_initializer(target) || is_in(target->symbol, offsetof(Registration, glue)) ||
           ((target->kind == ATOM_IMPORT || target->kind == ATOM_FUNCTION) &&
            is_in(target->symbol, offsetof(Registration, helpers)));
}

static bool stores_into_result(const Image *image, const Atom *function)
{
    X86Instruction instruction;
    for (uint64_t at = function->start; at < function->start + function->size; at += instruction.length)
        if (!image_decode(image, at, &instruction) || x86_stores_into_field(&instruction))
            return true;
    return false;
}

static bool only_registers(const Image *image, const Atom *function)
{
    bool stores_decorate = false;
    EACH_REFERENCE (reference, image, function) {
        const Atom *target = reference->atom == NO_ATOM ? NULL : image_atom(image, reference->atom);
        if (target && target->kind == ATOM_FRAGMENT) { /* its cold part */
            EACH_REFERENCE (inner, image, target)
                if (inner->atom != NO_ATOM && image_atom(image, inner->atom) != function &&
                    !is_allowed(image, inner))
                    return false;
        } else if (!is_allowed(image, reference)) {
            return false;
        }
        const Registration *registration = target ? registration_ended_by(target) : NULL;
        stores_decorate |= registration && registration->stores_decorate;
    }
    return !function->opaque && !(stores_decorate && stores_into_result(image, function));
}

/* Where a symbol has a name that the preprocessor numbered, or NULL. Sets `length`. */
static const char *find_counter(const char *symbol, size_t *length)
{
    EACH_FRAMEWORK (framework) {
        for (Patterns prefix = framework->registration ? framework->registration->counters : NULL;
             prefix && *prefix; prefix++) {
            const char *start = strstr(symbol, *prefix);
            const char *count = start;
            while (count && count > symbol && start - count < 2 && g_ascii_isdigit(count[-1]))
                count--;
            if (!start || start - count != 2)
                continue;
            *length = MIN(2 + (size_t)(count[0] - '0') * 10 + (size_t)(count[1] - '0'), strlen(count));
            return count;
        }
    }
    return NULL;
}

static char *counter_key(const Atom *atom, const char *counter, size_t length)
{
    return g_strdup_printf("%s %.*s", atom->file, (int)length, counter);
}

/* Between two calls that register a case, an initializer takes the case's function and its name. */
static void find_labels(Image *image, const Atom *initializer)
{
    g_autoptr(GString) label = g_string_new(NULL);
    g_autofree char *key = NULL;
    EACH_REFERENCE (reference, image, initializer) {
        const Atom *target = reference->atom == NO_ATOM ? NULL : image_atom(image, reference->atom);
        const char *text = target ? registrars_text_of(image, reference) : NULL;
        size_t length = 0;
        const char *counter =
            target && target->kind == ATOM_FUNCTION ? find_counter(target->symbol, &length) : NULL;
        if (text && *text && *text != '[' &&
            !symbol_matches_any(text, PATTERNS("*.cc", "*.cpp", "*.cxx", "*.h", "*.hpp")))
            g_string_append(g_string_append(label, label->len ? ", " : ""), text);
        if (counter && !key)
            key = counter_key(target, counter, length);
        if (!target || reference->kind != REFERENCE_BRANCH || !registration_ended_by(target))
            continue;
        if (key && label->len)
            g_hash_table_insert(image->labels, g_steal_pointer(&key), g_strdup_printf("<%s>", label->str));
        g_clear_pointer(&key, g_free);
        g_string_truncate(label, 0);
    }
}

/* It hands a table of all its file's data to the sanitizer, and nothing that a test does depends on that table.
 */
static bool only_instruments(const Image *image, const Atom *function)
{
    if (!function->symbol ||
        !symbol_matches_any(function->symbol, PATTERNS("_sub_I_0*", "_sub_D_0*", "asan.module_*tor*")))
        return false;
    EACH_REFERENCE (reference, image, function) {
        const char *callee = reference->atom == NO_ATOM ? NULL : image_atom(image, reference->atom)->symbol;
        if (reference->kind == REFERENCE_BRANCH && !(callee && symbol_matches(callee, "__*san_*")))
            return false;
    }
    return true;
}

void registrars_find(Image *image)
{
    for (uint32_t i = 0; i < image->code_count; i++)
        image_atom(image, i)->only_instruments = only_instruments(image, image_atom(image, i));
    for (uint32_t i = 0; i < image->data_first && !image->has_registrars; i++)
        image->has_registrars = image_atom(image, i)->symbol &&
                                g_str_has_prefix(image_atom(image, i)->symbol, "_ZN") &&
                                registration_ended_by(image_atom(image, i));
    for (uint32_t i = 0; i < image->code_count && image->has_registrars; i++) {
        Atom *function = image_atom(image, i);
        if (function->kind != ATOM_FUNCTION || !function->probed)
            continue;
        if (registrars_is_initializer(function))
            find_labels(image, function);
        if (may_register(function))
            function->only_registers = only_registers(image, function);
    }
}

char *registrars_label(const Image *image, const Atom *atom)
{
    size_t length = 0;
    const char *counter = g_hash_table_size(image->labels) ? find_counter(atom->symbol, &length) : NULL;
    g_autofree char *key = counter ? counter_key(atom, counter, length) : NULL;
    const char *label = key ? g_hash_table_lookup(image->labels, key) : NULL;
    if (label && counter == atom->symbol + strlen("_ZL") && g_str_equal(counter + length, "v"))
        return g_strdup(label);
    return label ? g_strdup_printf("%.*s%s%s", (int)(counter - atom->symbol), atom->symbol, label,
                                   counter + length)
                 : NULL;
}

static Digest summarise(const Image *image, const Atom *registrar, GHashTable *taken)
{
    Digest calls = DIGEST_UNKNOWN;
    EACH_REFERENCE (reference, image, registrar) {
        const Atom *target = reference->atom == NO_ATOM ? NULL : image_atom(image, reference->atom);
        if (!target || target->kind != ATOM_FUNCTION || target->only_registers)
            continue;
        if (registrars_is_initializer(target))
            calls = digest_mix_text(calls, target->name);
        else if (reference->kind != REFERENCE_BRANCH && !registrars_is_per_case(target))
            g_hash_table_add(taken, (gpointer)target->name);
    }
    return calls;
}

Digest registrars_hash_summary(const Image *image)
{
    Digest sum = image->case_tables ? image->case_tables->rest : digest_text("registrars");
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t i = 0; i < image->code_count; i++) {
        const Atom *function = image_atom(image, i);
        if (!may_register(function))
            continue;
        if (function->only_registers)
            sum = digest_add(sum, summarise(image, function, taken));
        else
            g_hash_table_add(taken, (gpointer)function->name);
    }
    EACH_ENTRY (name, void, unused, taken)
        sum = digest_add(sum, digest_text(name));
    return sum;
}

Digest registrars_hash_exactly(Image *image)
{
    Digest sum = digest_text("cases");
    for (uint32_t i = 0; i < image->atoms->len; i++)
        if (image_atom(image, i)->only_registers)
            sum = digest_add(sum, hash_atom(image, i, HASH_EXACT));
    return sum;
}

void registrars_find_texts_beside(const Image *image, uint32_t function, GPtrArray *texts)
{
    for (uint32_t i = image_atom(image, function)->owner; i >= image->data_first && i < image->atoms->len;
         i++) {
        bool holds_it = false;
        EACH_REFERENCE (pointer, image, image_atom(image, i))
            holds_it |= pointer->atom == function;
        if (!holds_it)
            continue;
        EACH_REFERENCE (pointer, image, image_atom(image, i)) {
            const uint8_t *count = elf_file_bytes_at(image->elf, pointer->site + 8, 8);
            uint64_t length = count ? (uint64_t)x86_field(count, 8) : 0;
            const uint8_t *text =
                length <= LONGEST_NAME ? elf_file_bytes_at(image->elf, pointer->target, length) : NULL;
            if (text && length && pointer->atom >= image->data_first)
                g_ptr_array_add(texts, g_strndup((const char *)text, length));
        }
    }
}
