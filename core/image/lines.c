/*
 * Line numbers that only a failure report reads. One blank line moves every assertion below it, so a
 * function has a second hash without them, for traces that never reported a failure.
 */
#include "core/framework/framework.h"

#include "core/image/stages.h"
#include "core/image/window.h"

#define NO_SLOT INT64_MIN

enum { LOOK_BACK = 40, LOCATION_SIZE = 24, REX_W = 8 };

static const Reporter rust_panic = {.only_on_failure = true};

/* A C function of the project may have a reporter's name by chance. */
static bool has_framework(const Image *image, const Framework *framework)
{
    for (uint32_t i = 0; i < image->code_count; i++)
        if (image_atom(image, i)->symbol &&
            symbol_matches(image_atom(image, i)->symbol, framework->marks->symbol))
            return true;
    return false;
}

static const Reporter *reporter_of(const Image *image, const Atom *atom)
{
    /* An entry that nothing would notice could not bring the exact hash back. */
    if (!atom->symbol || (atom->kind != ATOM_IMPORT && !atom->probed))
        return NULL;
    const char *symbol = atom->symbol;
    bool is_rust_panic = atom->probed && symbol[0] == '_' &&
                         (strstr(symbol, "4core9panicking") || strstr(symbol, "13unwrap_failed") ||
                          strstr(symbol, "13expect_failed") || strstr(symbol, "16slice_index_fail"));
    if (is_rust_panic)
        return &rust_panic;
    EACH_FRAMEWORK (framework)
        for (const Reporter *reporter = framework->reporters; reporter && reporter->symbol; reporter++)
            if (symbol_matches(symbol, reporter->symbol) &&
                (atom->kind == ATOM_IMPORT || g_str_has_prefix(symbol, "_Z") ||
                 has_framework(image, framework)))
                return reporter;
    return NULL;
}

static bool is_rust_location(const Image *image, const Atom *data)
{
    if (data->kind != ATOM_PIECE || data->size != LOCATION_SIZE || data->reference_count != 1)
        return false;
    const uint8_t *fields = elf_file_bytes_at(image->elf, data->start, LOCATION_SIZE);
    uint64_t path = g_array_index(image->references, Reference, data->first_reference).target;
    const uint8_t *suffix =
        fields ? elf_file_bytes_at(image->elf, path + (uint64_t)x86_field(fields + 8, 8) - 3, 3) : NULL;
    return suffix && !memcmp(suffix, ".rs", 3);
}

static void add_line(const Image *image, uint64_t site, GArray *lines)
{
    Reference line = {site, .atom = NO_ATOM, .kind = REFERENCE_LINE, .width = 4, .report_only = true};
    line.target = (uint64_t)x86_field(elf_file_bytes_at(image->elf, site, 4), 4);
    if (line.target < image->text_start || !image->elf->fixed_address)
        g_array_append_val(lines, line);
}

/* Walks back from a call. */
typedef struct {
    const Image *image;
    uint64_t at;
    X86Instruction instruction;
    const uint8_t *code;
    int64_t pushed; /* how far the stack has grown from this instruction to the call */
} Back;

static bool step_back(Back *back)
{
    back->at = window_previous_instruction(back->image, back->at);
    back->code = back->at ? image_decode(back->image, back->at, &back->instruction) : NULL;
    if (back->code)
        back->pushed += x86_stack_growth(&back->instruction, back->code);
    return back->code;
}

/* For an operand at a distance from %rbp, or from %rsp as it is at the call: twice that, plus 1 for %rbp. */
static int64_t frame_slot(const Back *back)
{
    const X86Instruction *instruction = &back->instruction;
    unsigned mode = instruction->modrm >> 6;
    bool is_stack = (instruction->modrm & 7) == 4 && instruction->sib == 0x24;
    if (mode == 3 || instruction->rex & 3 || !(is_stack || (mode && (instruction->modrm & 7) == 5)))
        return NO_SLOT;
    int64_t distance =
        mode ? x86_field(back->code + instruction->modrm_offset + 1 + is_stack, mode == 1 ? 1 : 4) : 0;
    return is_stack ? (distance + back->pushed) * 2 : distance * 2 + 1;
}

/* The frame slot whose address was last put in a register, directly or through others. */
static int64_t slot_in_register(Back back, int wanted)
{
    while (step_back(&back)) {
        if (x86_moved_register(&back.instruction) != wanted)
            continue;
        if (back.instruction.opcode != 0x89)
            return back.instruction.opcode == 0x8d ? frame_slot(&back) : NO_SLOT;
        wanted = (back.instruction.modrm >> 3 & 7) | (back.instruction.rex & 4) << 1;
        if (wanted == X86_RSP)
            return back.pushed * 2;
    }
    return NO_SLOT;
}

static void mask_rust_location(Image *image, const Atom *function, const Reference *call, uint64_t at)
{
    const Reference *first = &g_array_index(image->references, Reference, function->first_reference);
    for (Reference *taken = (Reference *)call; taken-- > first && taken->site > at;)
        taken->report_only |= taken->site - taken->lead == at && taken->atom != NO_ATOM &&
                              image_atom(image, taken->atom)->is_location;
}

static bool sets_line(const Back *back, const Reporter *reporter, int64_t slot)
{
    const X86Instruction *instruction = &back->instruction;
    if (!reporter->structure)
        return x86_constant_register(instruction) == (int)reporter->line;
    if (instruction->map || instruction->prefix || instruction->opcode != 0xc7 || frame_slot(back) == NO_SLOT)
        return false;
    return reporter->structure == LINE_AS_INT
               ? !(instruction->rex & REX_W)
               : slot != NO_SLOT && instruction->rex & REX_W && frame_slot(back) == slot + 2 * 8L;
}

/* Looks in the straight code before a call for where its line is loaded or stored. */
static void find_line(Image *image, const Atom *function, const Reference *call, const Reporter *reporter,
                      GArray *lines)
{
    Back back = {image, .at = call->site - call->lead};
    const X86Instruction *instruction = &back.instruction;
    int64_t slot =
        reporter->structure == LINE_AFTER_FILE ? slot_in_register(back, (int)reporter->line) : NO_SLOT;
    for (int i = 0; i < LOOK_BACK && step_back(&back) && instruction->kind <= X86_ADDRESS; i++) {
        if (reporter == &rust_panic) {
            if (instruction->kind == X86_ADDRESS)
                mask_rust_location(image, function, call, back.at);
        } else if (sets_line(&back, reporter, slot)) {
            add_line(image, back.at + instruction->immediate_offset, lines);
            return;
        } else if (!reporter->structure && x86_moved_register(instruction) == (int)reporter->line) {
            return; /* the line is no constant here */
        }
    }
}

/* Unoptimized Rust takes a function's address in %rax, and calls that. */
static bool is_called(const Image *image, const Reference *reference)
{
    uint64_t at = reference->site - reference->lead;
    X86Instruction instruction;
    if (!reference->width || !image_decode(image, at, &instruction))
        return false;
    const uint8_t *next = elf_file_bytes_at(image->elf, at + instruction.length, 2);
    return x86_is_call(&instruction) || x86_ends_flow(&instruction) ||
           (x86_moved_register(&instruction) == X86_RAX && next && !memcmp(next, "\xff\xd0", 2));
}

void lines_add(Image *image, Atom *atom, GArray *lines)
{
    if (!lines->len)
        return;
    g_array_append_vals(lines, &g_array_index(image->references, Reference, atom->first_reference),
                        atom->reference_count);
    g_array_sort(lines, compare_leading_numbers);
    atom->first_reference = image->references->len;
    atom->reference_count = lines->len;
    g_array_append_vals(image->references, lines->data, lines->len);
}

void lines_add_to_data(Image *image, Atom *data, uint64_t offset)
{
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(Reference));
    bool has_room = offset < data->size && data->size - offset >= 4 &&
                    elf_file_bytes_at(image->elf, data->start, data->size);
    EACH_REFERENCE (file, image, data)
        if (has_room && file->site + 8 == data->start + offset && file->atom != NO_ATOM &&
            image_atom(image, file->atom)->is_text)
            add_line(image, data->start + offset, lines);
    lines_add(image, data, lines);
}

static void find_lines_of_descriptions(Image *image, const Framework *framework)
{
    if (!framework->descriptions || !has_framework(image, framework))
        return;
    for (uint32_t i = image->data_first; i < image->atoms->len; i++) {
        Atom *data = image_atom(image, i);
        if (!data->symbol || !symbol_matches(data->symbol, framework->descriptions))
            continue;
        data->is_location = true;
        lines_add_to_data(image, data, data->size - 8);
    }
}

void lines_find(Image *image)
{
    g_autofree const Reporter **reporters = g_new(const Reporter *, image->data_first + 1);
    for (uint32_t i = 0; i < image->data_first; i++) {
        reporters[i] = reporter_of(image, image_atom(image, i));
        image_atom(image, i)->reports_failure |= reporters[i] && reporters[i]->only_on_failure;
    }

    for (uint32_t i = image->data_first; i < image->atoms->len; i++)
        image_atom(image, i)->is_location |= image->has_rust && is_rust_location(image, image_atom(image, i));

    EACH_FRAMEWORK (framework)
        find_lines_of_descriptions(image, framework);

    g_autoptr(GArray) merged = g_array_new(false, false, sizeof(Reference));
    for (uint32_t i = 0; i < image->code_count; i++) {
        Atom *function = image_atom(image, i);
        g_array_set_size(merged, 0);
        EACH_REFERENCE (reference, image, function)
            if (reference->atom < image->data_first && reporters[reference->atom] &&
                is_called(image, reference))
                find_line(image, function, reference, reporters[reference->atom], merged);
        lines_add(image, function, merged);
    }
}
