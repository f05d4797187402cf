#include "core/image/listers.h"

#include "core/image/demangle.h"
#include "core/image/hash.h"
#include "core/image/registrars.h"

typedef enum { PART_REST, PART_ENTRY, PART_PADDING } Part;

typedef struct {
    uint64_t at;
    X86Instruction outline;
    const uint8_t *code;
    const Reference *reference; /* or NULL */
    Part part;
} Step;

typedef struct {
    Image *image;
    const Atom *function;
    const Framework *framework;
    const Settings *settings;
    GArray *steps;
    GArray *labels; /* uint64_t: where branches land */
    Lister *lister;
} Reader;

static const Atom *target_of(const Reader *reader, const Reference *reference)
{
    return reference && reference->atom != NO_ATOM ? image_atom(reader->image, reference->atom) : NULL;
}

static bool is_adder(const Reader *reader, const Atom *callee)
{
    return callee && callee->symbol && symbol_matches_any(callee->symbol, reader->framework->adders);
}

/* The case's name, if the settings say that the reference is to one; else NULL. */
static char *case_named_by_settings(const Reader *reader, const Reference *reference)
{
    const Atom *target = reader->framework == &pattern_framework ? target_of(reader, reference) : NULL;
    return target && target->kind == ATOM_FUNCTION && target->probed && target->start == reference->target
               ? demangle_case_function(target->symbol, reader->settings->case_functions)
               : NULL;
}

static bool may_list_cases(const Reader *reader)
{
    bool has_sign = false;
    EACH_REFERENCE (reference, reader->image, reader->function) {
        g_autofree char *name = has_sign ? NULL : case_named_by_settings(reader, reference);
        has_sign |= name || is_adder(reader, target_of(reader, reference));
        if (!reference->width) /* it has exception tables, or runs on into the next function */
            return false;
    }
    return has_sign && reader->function->kind == ATOM_FUNCTION && !reader->function->opaque;
}

/* False if an instruction holds two addresses. */
static bool read_steps(Reader *reader)
{
    const Atom *function = reader->function;
    const Reference *next = &g_array_index(reader->image->references, Reference, function->first_reference);
    const Reference *last = next + function->reference_count;
    for (uint64_t at = function->start; at < function->start + function->size;) {
        Step step = {.at = at};
        step.code = image_decode(reader->image, at, &step.outline);
        if (!step.code || (next < last && next->site < at))
            return false;
        if (image_marked(reader->image, at, TEXT_TARGET))
            g_array_append_val(reader->labels, at);
        at += step.outline.length;
        step.reference = next < last && next->site < at ? next++ : NULL;
        step.part = step.outline.kind == X86_PADDING && step.code[0] != 0xf3 ? PART_PADDING : PART_REST;
        g_array_append_val(reader->steps, step);
    }
    return next == last;
}

static bool is_label(const Reader *reader, const Step *step)
{
    return image_marked(reader->image, step->at, TEXT_TARGET);
}

static Digest hash_step(const Reader *reader, const Step *step)
{
    const Reference *reference = step->reference;
    if (!reference && x86_is_relative(&step->outline)) {
        uint64_t target = x86_target(&step->outline, step->code, step->at);
        unsigned condition = step->outline.kind == X86_JUMP ? 0 : step->outline.opcode & 0xf;
        return (Digest){step->outline.kind * 16U + condition, array_upper_bound(reader->labels, target)};
    }
    uint8_t bytes[16] = {0};
    memcpy(bytes, step->code, step->outline.length);
    if (!reference)
        return digest_bytes(bytes, sizeof bytes);
    memset(bytes + (reference->site - step->at), 0, reference->width);
    return digest_mix(digest_bytes(bytes, sizeof bytes),
                      hash_reference(reader->image, reference, HASH_WITHOUT_LINES));
}

/* The first of the steps before a call that only load its arguments or, before a tail call, leave the frame. */
static Step *find_loads(const Reader *reader, Step *call)
{
    Step *first = call;
    for (; (char *)first > reader->steps->data && !is_label(reader, first); first--) {
        const Step *step = first - 1;
        bool leaves_frame = call->outline.kind == X86_JUMP && x86_stack_growth(&step->outline, step->code) < 0;
        if (!leaves_frame && !x86_loads_argument(&step->outline))
            break;
    }
    return first;
}

/* NULL unless the steps name exactly one case. */
static char *find_name(const Reader *reader, const Step *first, const Step *call)
{
    bool by_text = is_adder(reader, target_of(reader, call->reference));
    g_autofree char *name = NULL;
    for (const Step *step = first; step <= call; step++) {
        g_autofree char *own = case_named_by_settings(reader, step->reference);
        if (by_text && target_of(reader, step->reference))
            own = g_strdup(registrars_text_of(reader->image, step->reference));
        if (own && name)
            return NULL;
        name = own ? g_steal_pointer(&own) : name;
    }
    return name && *name && !strchr(name, '\n') ? g_steal_pointer(&name) : NULL;
}

static void take_entry(Reader *reader, Step *call)
{
    Step *first = find_loads(reader, call);
    ListerEntry entry = {.name = find_name(reader, first, call), first->at, call->at + call->outline.length};
    if (!entry.name)
        return;
    Digest hash = hash_reference(reader->image, call->reference, HASH_WITHOUT_LINES);
    for (Step *step = first; step < call; step++) {
        if (!x86_loads_argument(&step->outline))
            continue;
        hash = digest_mix(hash, hash_step(reader, step));
        step->part = PART_ENTRY;
    }
    call->part = PART_ENTRY;
    entry.hash = hash.low;
    g_array_append_val(reader->lister->entries, entry);
}

/* A function that is given a case by the settings' pattern may do anything with it, so a new one counts. */
static void note_taker(const Reader *reader, const Step *call, uint64_t place, GHashTable *takers)
{
    g_autofree char *name = case_named_by_settings(reader, call->reference);
    if (reader->framework == &pattern_framework && !name)
        g_hash_table_add(
            takers, GSIZE_TO_POINTER(hash_reference(reader->image, call->reference, HASH_EXACT).low + place));
}

static void hash_rest(Reader *reader)
{
    Lister *lister = reader->lister;
    g_autoptr(GHashTable) takers = g_hash_table_new(NULL, NULL);
    uint64_t place = 0;
    guint next = 0;
    EACH (const Step, step, reader->steps) {
        if (is_label(reader, step))
            lister->rest = digest_mix_number(lister->rest, ++place);
        if (step->part == PART_REST) {
            lister->rest = digest_mix(lister->rest, hash_step(reader, step));
            place += x86_stack_growth(&step->outline, step->code) >= 0;
        }
        if (step->part != PART_ENTRY || !x86_is_relative(&step->outline))
            continue;
        g_array_index(lister->entries, ListerEntry, next++).hash += place;
        note_taker(reader, step, place, takers);
        if (step->outline.kind == X86_JUMP)
            lister->rest = digest_mix_number(lister->rest, ++place);
    }
    EACH_ENTRY (taker, void, unused, takers)
        lister->rest = digest_add(lister->rest, digest_mix_number(DIGEST_UNKNOWN, (uintptr_t)taker));
}

static void entry_clear(gpointer entry)
{
    g_free(((ListerEntry *)entry)->name);
}

Lister *lister_read(Image *image, uint32_t index, const Framework *framework, const Settings *settings)
{
    Reader reader = {image, image_atom(image, index), framework, settings, .lister = NULL};
    if (!(framework->adders || framework == &pattern_framework) || !may_list_cases(&reader))
        return NULL;
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(Step));
    g_autoptr(GArray) labels = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(Lister) lister = g_new(Lister, 1);
    *lister = (Lister){digest_text("lister"), g_array_new(false, false, sizeof(ListerEntry))};
    g_array_set_clear_func(lister->entries, entry_clear);
    reader = (Reader){image, reader.function, framework, settings, steps, labels, lister};
    if (!read_steps(&reader))
        return NULL;
    EACH (Step, step, steps)
        if ((step->outline.kind == X86_CALL || step->outline.kind == X86_JUMP) && step->reference)
            take_entry(&reader, step);
    hash_rest(&reader);
    return lister->entries->len ? g_steal_pointer(&lister) : NULL;
}

void lister_free(Lister *lister)
{
    g_array_unref(lister->entries);
    g_free(lister);
}
