/* One pass over every instruction: references, branch targets and system calls. */
#include "core/image/stages.h"
#include "core/image/unwind.h"

enum { FS_PREFIX = 0x64 };

typedef struct {
    Image *image;
    Atom *atom;
    bool is_certain; /* a symbol or an unwind entry says that it is code */
    uint64_t lowest_address, highest_address;
    uint64_t last_offset_load;
    guint next_unwind;
    GArray *landing_pads, *types;
} Sweep;

static void mark(Image *image, uint64_t address, uint8_t bits)
{
    if (address >= image->text_start && address < image->text_end)
        image->text_marks[address - image->text_start] |= bits;
}

static bool is_inside(const Atom *atom, uint64_t address)
{
    return address - atom->start < atom->size;
}

static void add_reference(Sweep *sweep, Reference reference)
{
    reference.atom = NO_ATOM;
    mark(sweep->image, reference.target, TEXT_TARGET);
    g_array_append_val(sweep->image->references, reference);
}

static Reference field_at(uint64_t address, uint8_t offset, uint8_t width, ReferenceKind kind, uint64_t target)
{
    return (Reference){
        .site = address + offset, .target = target, .kind = (uint8_t)kind, .width = width, .lead = offset};
}

/* Without relocations, a number is taken for an address if it lies in the module. */
static bool looks_like_address(const Sweep *sweep, uint64_t value)
{
    return sweep->image->elf->fixed_address && value >= sweep->lowest_address &&
           value <= sweep->highest_address;
}

static void note_memory_operand(Sweep *sweep, const X86Instruction *instruction, const uint8_t *code,
                                uint64_t address)
{
    uint64_t target =
        (uint64_t)x86_field(code + instruction->displacement_offset, instruction->displacement_size);
    ReferenceKind kind = instruction->kind == X86_ADDRESS ? REFERENCE_ADDRESS : REFERENCE_ACCESS;
    if (instruction->memory == X86_RIP_RELATIVE) {
        target += address + instruction->length;
    } else if (instruction->memory == X86_INDEXED) {
        /* A large bias can take a table's address out of the module. */
        bool is_biased =
            sweep->image->elf->fixed_address && (int64_t)target >= 1 << 16 && instruction->kind != X86_ADDRESS;
        if (!is_biased && !looks_like_address(sweep, target))
            return;
        kind = REFERENCE_INDEXED;
    } else if (!looks_like_address(sweep, target)) {
        return;
    }
    Reference reference =
        field_at(address, instruction->displacement_offset, instruction->displacement_size, kind, target);
    reference.access_size = (uint16_t)x86_access_size(instruction);
    add_reference(sweep, reference);
}

static void note_immediate(Sweep *sweep, const X86Instruction *instruction, const uint8_t *code,
                           uint64_t address)
{
    uint8_t offset = instruction->immediate_offset;
    uint8_t width = instruction->immediate_size;
    if (x86_is_relative(instruction)) {
        uint64_t target = x86_target(instruction, code, address);
        if (is_inside(sweep->atom, target))
            mark(sweep->image, target, TEXT_TARGET);
        else
            add_reference(sweep, field_at(address, offset, width, REFERENCE_BRANCH, target));
    } else if (width >= 4 && looks_like_address(sweep, (uint64_t)x86_field(code + offset, width))) {
        add_reference(sweep, field_at(address, offset, width, REFERENCE_ADDRESS,
                                      (uint64_t)x86_field(code + offset, width)));
    }
}

/* movslq (table,index),%reg, and soon after it a sum of two registers: by add, or within an address. */
static void note_offset_sum(Sweep *sweep, const X86Instruction *instruction, uint64_t address)
{
    enum { SOON = 48, REX_W = 8, NO_INDEX = 4 };
    if (address - sweep->last_offset_load >= SOON && instruction->opcode != 0x63)
        return;
    bool is_wide = !instruction->map && instruction->rex & REX_W;
    bool has_sib = instruction->modrm_offset && instruction->modrm >> 6 != 3 && (instruction->modrm & 7) == 4;
    bool adds = (is_wide && (instruction->opcode == 0x01 || instruction->opcode == 0x03)) ||
                (has_sib && instruction->kind != X86_PADDING && instruction->sib >> 6 == 0 &&
                 (instruction->sib >> 3 != NO_INDEX || instruction->rex & 2));
    sweep->atom->adds_offsets |= adds && address - sweep->last_offset_load < SOON;
    /* Unoptimised code loads every int in this way, from its frame. */
    bool is_in_frame =
        !(instruction->rex & 3) && (has_sib ? instruction->sib == 0x24 : (instruction->modrm & 7) == 5);
    if (is_wide && instruction->opcode == 0x63 && instruction->modrm >> 6 != 3 && !is_in_frame)
        sweep->last_offset_load = address;
}

static void note_instruction(Sweep *sweep, const X86Instruction *instruction, const uint8_t *code,
                             uint64_t address)
{
    Image *image = sweep->image;
    image->text_marks[address - image->text_start] |= TEXT_INSTRUCTION;
    if (instruction->memory && instruction->kind != X86_PADDING)
        note_memory_operand(sweep, instruction, code, address);
    if (instruction->immediate_size)
        note_immediate(sweep, instruction, code, address);

    note_offset_sum(sweep, instruction, address);
    /* The stack protector's canary is at %fs:0x28. */
    if (code[0] == FS_PREFIX &&
        !(instruction->memory == X86_ABSOLUTE && code[instruction->displacement_offset] == 0x28))
        sweep->atom->uses_thread_locals = true;
    if (instruction->kind < X86_SYSTEM_CALL || instruction->kind > X86_CPUID)
        return;
    sweep->atom->asks_cpu |= instruction->kind == X86_CPUID;
    if (instruction->kind == X86_SYSTEM_CALL && sweep->is_certain)
        g_array_append_val(image->system_calls, address);
    image->hides_system_calls |= instruction->kind == X86_OLD_SYSTEM_CALL && sweep->is_certain;
}

/* clang's -fsanitize=function starts a function with a jump over a signature and the offset of its type. */
static uint64_t skip_signature(Sweep *sweep, const uint8_t *code)
{
    Atom *atom = sweep->atom;
    if (atom->size <= 8 || memcmp(code, "\xeb\x06v2", 4) != 0)
        return 0;
    add_reference(sweep,
                  field_at(atom->start, 4, 4, REFERENCE_EXACT, atom->start + (uint64_t)x86_field(code + 4, 4)));
    return 8;
}

static void sweep_instructions(Sweep *sweep, const uint8_t *code)
{
    Atom *atom = sweep->atom;
    uint64_t offset = skip_signature(sweep, code);
    bool has_endbr = atom->size >= offset + 4 && !memcmp(code + offset, "\xf3\x0f\x1e\xfa", 4);
    atom->probe_offset = (uint8_t)(offset + (has_endbr ? 4 : 0));
    X86Instruction last = {0};
    for (X86Instruction instruction; offset < atom->size; offset += instruction.length) {
        if (!x86_decode(code + offset, atom->size - offset, &instruction)) {
            atom->decoded = false;
            atom->opaque = true;
            return;
        }
        note_instruction(sweep, &instruction, code + offset, atom->start + offset);
        last.kind = instruction.kind == X86_PADDING ? last.kind : instruction.kind;
    }
    /* A call at the very end is to a function that does not return. */
    bool runs_on = !x86_ends_flow(&last) && !x86_is_call(&last);
    Atom *next = atom + 1;
    if (runs_on && next < image_atom(sweep->image, sweep->image->code_count)) {
        next->keeps_entry = true;
        add_reference(sweep, field_at(atom->start + atom->size, 0, 0, REFERENCE_BRANCH, next->start));
    }
}

static void note_unwind_entry(Sweep *sweep, const UnwindEntry *entry)
{
    Atom *atom = sweep->atom;
    atom->traits = digest_mix(atom->traits, entry->rules);
    sweep->landing_pads->len = sweep->types->len = 0;
    g_array_append_val(sweep->types, entry->personality);
    if (entry->exception_table) {
        Digest table = unwind_read_exceptions(sweep->image->elf, entry, sweep->landing_pads, sweep->types);
        atom->traits = digest_mix(atom->traits, table);
        atom->opaque |= !digest_known(table);
        atom->keeps_entry |= !digest_known(table);
    }
    uint64_t end = atom->start + atom->size;
    EACH (const uint64_t, type, sweep->types)
        if (*type)
            add_reference(sweep, field_at(end, 0, 0, REFERENCE_EXACT, *type));
    EACH (const uint64_t, landing_pad, sweep->landing_pads) {
        mark(sweep->image, *landing_pad, TEXT_TARGET);
        if (!is_inside(atom, *landing_pad))
            add_reference(sweep, field_at(end, 0, 0, REFERENCE_BRANCH, *landing_pad));
    }
}

/*
 * Bytes that may be data are never patched. libcrypto's tables hold 0f 05 by chance; a real system call
 * has its number loaded just before.
 */
static bool seems_to_call_system(const uint8_t *bytes, uint64_t size)
{
    enum { LOOK_BACK = 40 };
    for (const uint8_t *call = bytes; (call = memmem(call, size - (uint64_t)(call - bytes), "\x0f\x05", 2));
         call++)
        for (const uint8_t *load = call - MIN(call - bytes, LOOK_BACK); load + 5 <= call; load++)
            if ((*load == 0xb8 || *load == 0xc0) && (uint64_t)x86_field(load + 1, 4) < 1024)
                return true;
    return false;
}

static void sweep_atom(Sweep *sweep, Atom *atom)
{
    Image *image = sweep->image;
    const uint8_t *code = elf_file_bytes_at(image->elf, atom->start, atom->size);
    guint calls_before = image->system_calls->len;
    sweep->atom = atom;
    sweep->is_certain = atom->decoded;
    atom->first_reference = image->references->len;
    atom->owner = NO_ATOM;
    if (!code) {
        atom->decoded = false;
        atom->opaque = true;
        return;
    }
    sweep_instructions(sweep, code);
    if (!atom->decoded) {
        g_array_set_size(image->system_calls, calls_before);
        image->hides_system_calls |= seems_to_call_system(code, atom->size);
    }
    for (; sweep->next_unwind < image->unwind->len; sweep->next_unwind++) {
        const UnwindEntry *entry = &g_array_index(image->unwind, UnwindEntry, sweep->next_unwind);
        if (entry->start >= atom->start + atom->size)
            break;
        if (entry->start >= atom->start)
            note_unwind_entry(sweep, entry);
    }
    atom->reference_count = image->references->len - atom->first_reference;
}

void sweep_code(Image *image)
{
    g_autoptr(GArray) landing_pads = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GArray) types = g_array_new(false, false, sizeof(uint64_t));
    Sweep sweep = {.image = image, .lowest_address = UINT64_MAX, .landing_pads = landing_pads, .types = types};
    EACH (const GElf_Phdr, segment, image->elf->segments) {
        if (segment->p_type != PT_LOAD)
            continue;
        sweep.lowest_address =
            MIN(sweep.lowest_address, segment->p_vaddr + 1); /* 0x400000 is a common number */
        sweep.highest_address = MAX(sweep.highest_address, segment->p_vaddr + segment->p_memsz);
        if (segment->p_flags & PF_X && !image->elf->sections->len)
            image->hides_system_calls |=
                seems_to_call_system(image->elf->bytes + segment->p_offset, segment->p_filesz);
    }
    EACH (Atom, atom, image->atoms)
        sweep_atom(&sweep, atom);
}
