/*
 * UndefinedBehaviorSanitizer describes each check in writable data that starts with a file, a line and a
 * column. Only a report reads those, and only a report writes there.
 */
#include "core/framework/framework.h"
#include "core/image/stages.h"

enum { POSITION_SIZE = 8, MOST_LINES = 1 << 24, MOST_COLUMNS = 1 << 16 };

static bool is_handler(const Atom *atom)
{
    return atom->symbol && g_str_has_prefix(atom->symbol, "__ubsan_handle_");
}

/* The recorder hooks that function in a sanitizer's library. Linked in, it needs a probe. */
static bool notices_reports(Image *image)
{
    bool has_library = false;
    bool has_probe = false;
    for (uint32_t i = 0; i < image->data_first; i++) {
        Atom *atom = image_atom(image, i);
        has_library |= atom->kind == ATOM_IMPORT && is_handler(atom);
        if (atom->kind != ATOM_FUNCTION || !g_str_equal(atom->symbol, UBSAN_REPORTS))
            continue;
        if (!atom->probed)
            return false;
        atom->reports_failure = has_probe = true;
    }
    return has_library || has_probe;
}

static bool calls_handler(const Image *image, const Atom *code)
{
    EACH_REFERENCE (reference, image, code)
        if (reference->atom != NO_ATOM && is_handler(image_atom(image, reference->atom)))
            return true;
    return false;
}

/* The line and the column behind a pointer, or 0 if there are none. */
static uint64_t position_after(const Image *image, const Atom *piece, const Reference *pointer)
{
    uint64_t site = pointer->site + pointer->width;
    const uint8_t *bytes = elf_file_bytes_at(image->elf, site, POSITION_SIZE);
    if (!bytes || site + POSITION_SIZE > piece->start + piece->size || pointer->atom == NO_ATOM ||
        !image_atom(image, pointer->atom)->is_text || elf_file_relocation_at(image->elf, site))
        return 0;
    uint64_t position = (uint64_t)x86_field(bytes, POSITION_SIZE);
    return (uint32_t)position < MOST_LINES && position >> 32 < MOST_COLUMNS ? position : 0;
}

static void take_as_description(Image *image, Atom *piece)
{
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(Reference));
    EACH_REFERENCE (pointer, image, piece) {
        Reference line = {pointer->site + pointer->width,
                          position_after(image, piece, pointer),
                          NO_ATOM,
                          .kind = REFERENCE_LINE,
                          .width = POSITION_SIZE,
                          .report_only = true};
        if (line.target)
            g_array_append_val(lines, line);
    }
    lines_add(image, piece, lines);
    piece->writable = false;
    piece->is_location = true;
}

void checks_find(Image *image)
{
    if (!notices_reports(image))
        return;
    g_autofree bool *has_checks = g_new(bool, image->code_count + 1);
    for (uint32_t i = 0; i < image->code_count; i++)
        has_checks[i] = calls_handler(image, image_atom(image, i));
    for (uint32_t i = image->data_first; i < image->atoms->len; i++) {
        Atom *piece = image_atom(image, i);
        if (piece->kind != ATOM_PIECE || !piece->writable || !piece->reference_count ||
            !(piece->owner == NO_ATOM || (piece->owner < image->code_count && has_checks[piece->owner])))
            continue;
        if (position_after(image, piece, &g_array_index(image->references, Reference, piece->first_reference)))
            take_as_description(image, piece);
    }
}
