/* Divides the code into atoms, by symbols where there are any and by unwind entries elsewhere. */
#include "core/image/stages.h"
#include "core/image/unwind.h"

bool section_is_plt(const ElfSection *section)
{
    return g_str_has_prefix(section->name, ".plt") || g_str_equal(section->name, ".iplt");
}

uint64_t padding_size(const Image *image, uint64_t address, uint64_t end)
{
    uint64_t at = address;
    while (at < end) {
        const uint8_t *byte = elf_file_bytes_at(image->elf, at, 1);
        X86Instruction instruction;
        if (byte && (*byte == 0 || *byte == 0xcc))
            at++;
        else if (image_decode(image, at, &instruction) && instruction.kind == X86_PADDING &&
                 instruction.length <= end - at)
            at += instruction.length;
        else
            break;
    }
    return at - address;
}

static void add_symbols(const Image *image, GArray *symbols, GArray *starts)
{
    EACH (const ElfSymbol, symbol, symbols) {
        bool is_function = symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC;
        if (!symbol->defined || !is_function || symbol->address < image->text_start ||
            symbol->address >= image->text_end)
            continue;
        Atom atom = {
            .start = symbol->address, .size = symbol->size, .symbol = symbol->name, .file = symbol->file};
        atom.kind = strstr(symbol->name, ".cold") ? ATOM_FRAGMENT : ATOM_FUNCTION;
        g_array_append_val(starts, atom);
    }
}

/* Of aliases, the one that names the atom comes first: a global before a static, then by name. */
static int compare_starts(gconstpointer left_atom, gconstpointer right_atom)
{
    const Atom *left = left_atom;
    const Atom *right = right_atom;
    if (left->start != right->start)
        return COMPARE(left->start, right->start);
    if (!left->symbol || !right->symbol)
        return COMPARE(!left->symbol, !right->symbol);
    int by_file = strcmp(left->file, right->file);
    return by_file ? by_file : strcmp(left->symbol, right->symbol);
}

static GArray *find_starts(const Image *image)
{
    GArray *starts = g_array_new(false, false, sizeof(Atom));
    const ElfFile *elf = image->elf;
    add_symbols(image, elf->symbols->len ? elf->symbols : elf->dynamic_symbols, starts);
    EACH (const UnwindEntry, entry, image->unwind) {
        /* A signal trampoline's entry starts a byte early, inside the nop before it. */
        static const uint8_t sigreturn[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
        const uint8_t *code = elf_file_bytes_at(elf, entry->start + 1, sizeof sigreturn);
        bool early = code && !memcmp(code, sigreturn, sizeof sigreturn);
        Atom atom = {
            .start = entry->start + early, .size = entry->size - early, .file = "", .kind = ATOM_FRAGMENT};
        g_array_append_val(starts, atom);
    }
    g_array_sort(starts, compare_starts);
    return starts;
}

static bool is_branch_into(const X86Instruction *instruction, const uint8_t *code, uint64_t at, uint64_t end)
{
    return instruction->kind == X86_BRANCH && x86_target(instruction, code, at) > at &&
           x86_target(instruction, code, at) < end;
}

/*
 * Where code that starts at `at` stops running on, up to `limit`. Assembly often has no size, and glibc
 * ends the unwind entry of clone() just before its system call.
 */
static uint64_t end_of_flow(const Image *image, uint64_t at, uint64_t limit)
{
    uint64_t pending = at;
    X86Instruction instruction;
    for (const uint8_t *code = NULL; at < limit && (code = image_decode(image, at, &instruction));) {
        if (is_branch_into(&instruction, code, at, limit))
            pending = MAX(pending, x86_target(&instruction, code, at));
        at += instruction.length;
        if (x86_ends_flow(&instruction) && at > pending)
            break;
    }
    return MIN(at, limit);
}

static uint64_t end_of_atom(const Image *image, const Atom *atom, uint64_t limit)
{
    uint64_t end = atom->start + MIN(atom->size, limit - atom->start);
    const uint8_t *next = elf_file_bytes_at(image->elf, end, 2);
    if (!atom->size || (next && next[0] == 0x0f && next[1] == 0x05))
        end = end_of_flow(image, end, limit);
    return MAX(end, atom->start + 1);
}

/* What lies between functions and is no padding may be code or data. */
static void add_gap(Image *image, uint64_t start, uint64_t end)
{
    start += padding_size(image, start, end);
    Atom gap = {.start = start, .size = end - start, .file = "", .kind = ATOM_FRAGMENT};
    if (gap.size)
        g_array_append_val(image->atoms, gap);
}

static void divide_section(Image *image, const ElfSection *section, GArray *starts)
{
    uint64_t section_end = section->start + section->size;
    uint64_t covered = section->start;
    guint next = section->start ? array_upper_bound(starts, section->start - 1) : 0;
    while (next < starts->len && g_array_index(starts, Atom, next).start < section_end) {
        Atom atom = g_array_index(starts, Atom, next);
        for (; next < starts->len && g_array_index(starts, Atom, next).start == atom.start; next++)
            atom.size = MAX(atom.size, g_array_index(starts, Atom, next).size);
        uint64_t limit =
            next < starts->len ? MIN(g_array_index(starts, Atom, next).start, section_end) : section_end;

        add_gap(image, covered, atom.start);
        covered = end_of_atom(image, &atom, limit);
        atom.size = covered - atom.start;
        atom.decoded = true; /* until the sweep finds otherwise */
        g_array_append_val(image->atoms, atom);
    }
    add_gap(image, covered, section_end);
}

void functions_find(Image *image)
{
    g_autoptr(GArray) starts = find_starts(image);
    EACH (const ElfSection, section, image->elf->sections)
        if (section->flags & SHF_EXECINSTR && section->bytes && !section_is_plt(section))
            divide_section(image, section, starts);
    image->code_count = image->data_first = image->atoms->len;
    EACH (const Atom, atom, image->atoms)
        image->has_rust |= atom->symbol && strstr(atom->symbol, "4core9panicking");
}
