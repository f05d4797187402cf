#include "core/image/hash.h"

#include "core/image/stages.h"
#include "core/image/strings.h"

typedef struct {
    Digest own, whole;
    uint32_t order, low; /* Tarjan's numbers; 0 before the visit */
    bool done;
} Node;

typedef struct {
    uint32_t atom, next_reference;
} Frame;

struct ImageHashes {
    Node *nodes[HASH_MODES];
    uint32_t visits;
    GByteArray *bytes;
    GArray *frames; /* Frame: chains of data are too long for the call stack */
    GArray *open;   /* uint32_t: visited atoms whose component is not complete */
    Digest loaded_bytes;
};

void hashes_free(ImageHashes *hashes)
{
    if (!hashes)
        return;
    for (int mode = 0; mode < HASH_MODES; mode++)
        g_free(hashes->nodes[mode]);
    g_byte_array_unref(hashes->bytes);
    g_array_unref(hashes->frames);
    g_array_unref(hashes->open);
    g_free(hashes);
}

/* At a fixed address, the end of one double and the start of the next can look like an unaligned pointer. */
static bool loads_a_pointer(const Image *image, const Reference *load)
{
    const Atom *piece = image_atom(image, load->atom);
    EACH_REFERENCE (pointer, image, piece)
        if (!image->elf->fixed_address || pointer->site % 8 == 0 || pointer->site == load->target ||
            load->access_size > 8)
            return true;
    return false;
}

/* A load from unnamed constants depends on the bytes that it reads, and on nothing around them. */
static const uint8_t *loaded_constant(const Image *image, const Reference *reference)
{
    if (reference->kind != REFERENCE_ACCESS || reference->atom == NO_ATOM)
        return NULL;
    const Atom *target = image_atom(image, reference->atom);
    bool is_constant = target->kind == ATOM_PIECE && !target->writable && !loads_a_pointer(image, reference);
    return is_constant ? elf_file_bytes_at(image->elf, reference->target, reference->access_size) : NULL;
}

bool hash_includes(const Image *image, const Reference *reference)
{
    if (reference->atom == NO_ATOM || loaded_constant(image, reference))
        return false;
    const Atom *target = image_atom(image, reference->atom);
    if (target->kind == ATOM_FUNCTION)
        return reference->target != target->start || reference->kind == REFERENCE_ACCESS ||
               (reference->kind == REFERENCE_BRANCH && !reference->width);
    return target->kind != ATOM_IMPORT;
}

/* The linker lets a string share the tail of a longer one, which then runs on through the next pieces. */
static uint64_t size_with_terminator(const Image *image, const Atom *piece)
{
    /* Where the guess is too weak, the rest is watched instead: see watch.c. */
    unsigned width = strings_open_width(image, piece);
    bool is_sure = width == 1 ? !image->has_rust : piece->size > width;
    return width && is_sure ? strings_end(image, piece, width) - piece->start : piece->size;
}

static Digest hash_bytes(const Image *image, const Atom *atom)
{
    const uint8_t *original = elf_file_bytes_at(image->elf, atom->start, atom->size);
    if (!original)
        return digest_mix_number(DIGEST_UNKNOWN, atom->kind == ATOM_PIECE ? 0 : atom->size);
    bool is_piece = atom->kind == ATOM_PIECE;
    uint64_t size = is_piece ? size_with_terminator(image, atom) : atom->size;

    GByteArray *copy = image->hashes->bytes;
    if (atom->reference_count) {
        g_byte_array_set_size(copy, 0);
        g_byte_array_append(copy, original, (guint)size);
        EACH_REFERENCE (reference, image, atom)
            if (reference->site - atom->start < size)
                memset(copy->data + (reference->site - atom->start), 0,
                       MIN(reference->width, size - (reference->site - atom->start)));
    }
    const uint8_t *bytes = atom->reference_count ? copy->data : original;
    if (atom_is_code(atom))
        return digest_bytes(bytes, size);

    uint64_t used = size;
    while (used && !bytes[used - 1])
        used--;
    /* What nothing refers to starts with whatever padding aligns it. */
    bool is_padded = hash_is_left_over(atom) && !atom->reference_count && !atom->is_text && !atom->keeps_zeros;
    uint64_t first = 0;
    while (is_padded && first < used && !bytes[first])
        first++;
    Digest content = digest_rooted(bytes + first, used - first, image->root);
    content = is_padded ? digest_mix_number(content, (atom->start + first) % 16) : content;
    return digest_mix_number(content, is_piece && !atom->keeps_zeros ? 0 : size - used);
}

static Digest hash_target(const Image *image, const Reference *reference)
{
    const uint8_t *constant = loaded_constant(image, reference);
    if (constant)
        return digest_bytes(constant, reference->access_size);
    if (reference->atom == NO_ATOM) {
        const ElfSection *section =
            reference->kind == REFERENCE_LINE ? NULL : elf_file_section_at(image->elf, reference->target);
        return digest_mix_number(digest_text(section ? section->name : ""),
                                 reference->target - (section ? section->start : 0));
    }
    const Atom *target = image_atom(image, reference->atom);
    return digest_mix_number(digest_text(target->name ? target->name : ""), reference->target - target->start);
}

static bool is_masked(const Reference *reference, HashMode mode)
{
    return mode == HASH_WITHOUT_LINES && reference->report_only;
}

static Digest hash_own(const Image *image, const Atom *atom, HashMode mode)
{
    Digest digest = digest_mix(hash_bytes(image, atom), atom->traits);
    digest = digest_mix_number(digest_mix_text(digest, atom->name ? atom->name : ""), atom->writable);
    if (atom->opaque) {
        if (!digest_known(image->hashes->loaded_bytes))
            image->hashes->loaded_bytes = hash_loaded_bytes(image->elf);
        digest = digest_mix(digest, image->hashes->loaded_bytes);
    }
    EACH_REFERENCE (reference, image, atom) {
        Digest target = is_masked(reference, mode) ? DIGEST_UNKNOWN : hash_target(image, reference);
        const Digest parts[] = {digest, {reference->site - atom->start, reference->width}, target};
        digest = digest_bytes(parts, sizeof parts);
    }
    return digest;
}

static bool is_followed(const Image *image, const Reference *reference, HashMode mode)
{
    return !is_masked(reference, mode) && hash_includes(image, reference);
}

/* Atoms that refer to each other in a circle all depend on the whole circle, in no order. */
static void close_component(const Image *image, uint32_t root, HashMode mode)
{
    Node *nodes = image->hashes->nodes[mode];
    GArray *open = image->hashes->open;
    guint first = open->len - 1;
    while (g_array_index(open, uint32_t, first) != root)
        first--;

    Digest all = DIGEST_UNKNOWN;
    for (guint i = first; i < open->len; i++) {
        uint32_t index = g_array_index(open, uint32_t, i);
        Node *node = &nodes[index];
        node->whole = node->own;
        EACH_REFERENCE (reference, image, image_atom(image, index))
            if (is_followed(image, reference, mode))
                node->whole = digest_mix(node->whole, nodes[reference->atom].done ? nodes[reference->atom].whole
                                                                                  : nodes[reference->atom].own);
        all = digest_add(all, node->whole);
    }
    for (guint i = first; i < open->len; i++) {
        Node *node = &nodes[g_array_index(open, uint32_t, i)];
        node->whole = digest_mix(node->whole, all);
        node->done = true;
    }
    g_array_set_size(open, first);
}

static void begin_visit(const Image *image, uint32_t index, HashMode mode)
{
    ImageHashes *hashes = image->hashes;
    Node *node = &hashes->nodes[mode][index];
    node->order = node->low = ++hashes->visits;
    node->own = hash_own(image, image_atom(image, index), mode);
    Frame frame = {index, 0};
    g_array_append_val(hashes->frames, frame);
    g_array_append_val(hashes->open, index);
}

static void continue_visit(const Image *image, HashMode mode)
{
    Node *nodes = image->hashes->nodes[mode];
    GArray *frames = image->hashes->frames;
    Frame *frame = &g_array_index(frames, Frame, frames->len - 1);
    const Atom *atom = image_atom(image, frame->atom);
    Node *node = &nodes[frame->atom];
    for (; frame->next_reference < atom->reference_count; frame->next_reference++) {
        const Reference *reference =
            &g_array_index(image->references, Reference, atom->first_reference + frame->next_reference);
        if (!is_followed(image, reference, mode) || nodes[reference->atom].done)
            continue;
        if (!nodes[reference->atom].order) {
            begin_visit(image, reference->atom, mode);
            return;
        }
        node->low = MIN(node->low, nodes[reference->atom].low);
    }
    if (node->low == node->order)
        close_component(image, frame->atom, mode);
    g_array_set_size(frames, frames->len - 1);
}

Digest hash_atom(Image *image, uint32_t index, HashMode mode)
{
    if (!image->hashes) {
        image->hashes = g_new0(ImageHashes, 1);
        image->hashes->bytes = g_byte_array_new();
        image->hashes->frames = g_array_new(false, false, sizeof(Frame));
        image->hashes->open = g_array_new(false, false, sizeof(uint32_t));
    }
    ImageHashes *hashes = image->hashes;
    if (!hashes->nodes[mode])
        hashes->nodes[mode] = g_new0(Node, image->atoms->len);
    if (!hashes->nodes[mode][index].done)
        begin_visit(image, index, mode);
    while (hashes->frames->len)
        continue_visit(image, mode);
    return hashes->nodes[mode][index].whole;
}

Digest hash_reference(Image *image, const Reference *reference, HashMode mode)
{
    Digest target = is_masked(reference, mode) ? DIGEST_UNKNOWN : hash_target(image, reference);
    return is_followed(image, reference, mode) ? digest_mix(target, hash_atom(image, reference->atom, mode))
                                               : target;
}
