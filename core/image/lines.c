#include "core/image/lines.h"

#include "core/image/stages.h"
#include "core/image/window.h"

enum { RUST_LOCATION = -1, NO_REPORTER = -2, LOOK_BACK = 8, LOCATION_SIZE = 24 };

/* The register that carries the line to a reporting function. */
static int line_argument(const Atom *atom)
{
    const char *symbol = atom->symbol ? atom->symbol : "";
    if (atom->kind == ATOM_IMPORT)
        return g_str_equal(symbol, "__assert_fail") ? X86_RDX : NO_REPORTER; /* the preload watches its entry */
    if (!atom->probed || symbol[0] != '_')
        return NO_REPORTER;
    if (g_str_has_prefix(symbol, "_ZN7testing8internal12AssertHelperC"))
        return X86_RCX;
    bool is_rust_panic = strstr(symbol, "4core9panicking") || strstr(symbol, "13unwrap_failed") ||
                         strstr(symbol, "13expect_failed") || strstr(symbol, "16slice_index_fail");
    return is_rust_panic ? RUST_LOCATION : NO_REPORTER;
}

bool lines_is_reporter(const Atom *atom)
{
    return line_argument(atom) != NO_REPORTER;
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

/* Looks in the straight code before a call for where its line argument is loaded. */
static void find_line(Image *image, const Atom *function, const Reference *call, int argument, GArray *lines)
{
    uint64_t at = call->site - call->lead;
    for (int i = 0; i < LOOK_BACK && (at = window_previous_instruction(image, at)); i++) {
        X86Instruction instruction;
        if (!image_decode(image, at, &instruction) || instruction.kind > X86_ADDRESS)
            return;
        if (x86_constant_register(&instruction) == argument && argument != RUST_LOCATION) {
            Reference line = {at + instruction.immediate_offset, .atom = NO_ATOM, .kind = REFERENCE_LINE,
                              .width = 4, .report_only = true};
            line.target = (uint64_t)x86_field(elf_file_bytes_at(image->elf, line.site, 4), 4);
            if (line.target < image->text_start || !image->elf->fixed_address)
                g_array_append_val(lines, line);
            return;
        }
        if (argument != RUST_LOCATION || instruction.kind != X86_ADDRESS)
            continue;
        const Reference *first = &g_array_index(image->references, Reference, function->first_reference);
        for (Reference *taken = (Reference *)call; taken-- > first && taken->site > at;)
            taken->report_only |= taken->site - taken->lead == at && taken->atom != NO_ATOM &&
                                  image_atom(image, taken->atom)->is_location;
    }
}

void lines_find(Image *image)
{
    g_autofree int8_t *arguments = g_new(int8_t, image->data_first + 1);
    for (uint32_t i = 0; i < image->data_first; i++)
        arguments[i] = (int8_t)line_argument(image_atom(image, i));

    for (uint32_t i = image->data_first; i < image->atoms->len; i++)
        image_atom(image, i)->is_location = is_rust_location(image, image_atom(image, i));

    g_autoptr(GArray) merged = g_array_new(false, false, sizeof(Reference));
    for (uint32_t i = 0; i < image->code_count; i++) {
        Atom *function = image_atom(image, i);
        g_array_set_size(merged, 0);
        EACH_REFERENCE(reference, image, function)
        {
            X86Instruction call;
            if (reference->atom < image->data_first && arguments[reference->atom] != NO_REPORTER &&
                reference->width && image_decode(image, reference->site - reference->lead, &call) &&
                x86_is_call(&call))
                find_line(image, function, reference, arguments[reference->atom], merged);
        }
        if (!merged->len)
            continue;
        g_array_append_vals(merged, &g_array_index(image->references, Reference, function->first_reference),
                            function->reference_count);
        g_array_sort(merged, compare_leading_numbers);
        function->first_reference = image->references->len;
        function->reference_count = merged->len;
        g_array_append_vals(image->references, merged->data, merged->len);
    }
}
