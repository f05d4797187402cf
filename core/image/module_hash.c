/* The hashes that belong to a module as a whole. */
#include "core/image/hash.h"

static bool is_build_id(const ElfSection *section)
{
    return g_str_equal(section->name, ".note.gnu.build-id");
}

Digest hash_loaded_bytes(const ElfFile *file)
{
    if (!file->sections->len)
        return digest_bytes(file->bytes, file->size);
    Digest digest = digest_mix_number(DIGEST_UNKNOWN, file->entry);
    EACH (const ElfSection, section, file->sections) {
        digest = digest_mix(digest, (Digest){section->start, section->size});
        if (section->bytes && !is_build_id(section))
            digest = digest_mix(digest, digest_bytes(section->bytes, section->size));
    }
    EACH (const GElf_Phdr, segment, file->segments)
        digest =
            digest_mix(digest, (Digest){(uint64_t)segment->p_type << 32 | segment->p_flags, segment->p_memsz});
    return digest;
}

static Digest hash_code_name(const Image *image, uint64_t address)
{
    uint32_t index = image_code_at(image, address);
    return index == NO_ATOM ? DIGEST_UNKNOWN
                            : digest_mix_number(digest_text(image_atom(image, index)->name),
                                                address - image_atom(image, index)->start);
}

static Digest hash_dynamic_section(const Image *image)
{
    Digest digest = hash_code_name(image, image->elf->entry);
    EACH (const GElf_Dyn, entry, image->elf->dynamic) {
        Digest value = {entry->d_un.d_val, 0};
        switch (entry->d_tag) {
        case DT_NEEDED:
        case DT_SONAME:
        case DT_RPATH:
        case DT_RUNPATH:
        case DT_AUXILIARY:
        case DT_FILTER:
        case DT_AUDIT:
        case DT_DEPAUDIT: {
            const char *text = elf_file_dynamic_text(image->elf, entry);
            value = digest_rooted(text, strlen(text), image->root);
            break;
        }
        case DT_INIT:
        case DT_FINI:
            value = hash_code_name(image, entry->d_un.d_ptr);
            break;
        case DT_FLAGS:
        case DT_FLAGS_1:
        case DT_SYMBOLIC:
        case DT_BIND_NOW:
            break;
        default:
            continue;
        }
        digest = digest_mix(digest_mix_number(digest, (uint64_t)entry->d_tag), value);
    }
    return digest;
}

static Digest hash_segments(const ElfFile *elf)
{
    Digest digest = digest_mix_number(DIGEST_UNKNOWN, elf->fixed_address);
    EACH (const GElf_Phdr, segment, elf->segments) {
        bool size_matters = segment->p_type == PT_TLS || segment->p_type == PT_GNU_STACK;
        Digest kind = digest_mix(DIGEST_UNKNOWN, (Digest){segment->p_type, segment->p_flags});
        digest = digest_add(
            digest, size_matters ? digest_mix(kind, (Digest){segment->p_memsz, segment->p_align}) : kind);
    }
    /* Code holds a thread-local's offset as a plain number. */
    EACH (const ElfSymbol, symbol, elf->symbols)
        if (symbol->type == STT_TLS && symbol->defined)
            digest = digest_add(digest, digest_mix(digest_bytes(symbol->name, strcspn(symbol->name, ".")),
                                                   (Digest){symbol->address, symbol->size}));
    EACH (const ElfSection, section, elf->sections)
        if (section->type == SHT_NOTE && !is_build_id(section) && section->bytes)
            digest = digest_add(digest, digest_bytes(section->bytes, section->size));
    return digest;
}

bool hash_is_module_wide(const Image *image, const Atom *atom)
{
    if (atom->kind == ATOM_OBJECT && g_str_equal(atom->file, "section"))
        return atom->owner == NO_ATOM || atom->symbol[0] == '.'; /* constructors and thread-locals among them */
    return atom->kind == ATOM_PIECE && atom->owner == NO_ATOM && !atom->is_location &&
           (atom->reference_count || !elf_file_is_zero(image->elf, atom->start, atom->start + atom->size));
}

bool hash_is_left_over(const Atom *atom)
{
    return atom->kind == ATOM_PIECE && atom->owner == NO_ATOM && !atom->name;
}

/* AddressSanitizer gives a file a constructor as soon as it has any data, and no test depends on that. */
static Digest hash_calls_at_load(Image *image, uint32_t index, bool with_registrars)
{
    const Atom *list = image_atom(image, index);
    Digest digest = digest_text(list->name);
    bool has_only_functions = list->size == 8UL * list->reference_count;
    EACH_REFERENCE (reference, image, list) {
        const Atom *function = reference->atom < image->code_count ? image_atom(image, reference->atom) : NULL;
        has_only_functions &=
            function && function->kind == ATOM_FUNCTION && function->start == reference->target;
        if (function && !function->only_instruments && (with_registrars || !function->only_registers))
            digest = digest_mix_text(digest, function->name);
    }
    return has_only_functions ? digest : hash_atom(image, index, HASH_EXACT);
}

Digest hash_module(Image *image, bool with_registrars)
{
    Digest digest = digest_mix(hash_dynamic_section(image), hash_segments(image->elf));
    for (uint32_t i = image->data_first; i < image->atoms->len; i++)
        if (hash_is_module_wide(image, image_atom(image, i)) && !hash_is_left_over(image_atom(image, i)) &&
            (with_registrars || !image_atom(image, i)->only_registers))
            digest = digest_add(digest, atom_lists_calls_at_load(image_atom(image, i))
                                            ? hash_calls_at_load(image, i, with_registrars)
                                            : hash_atom(image, i, HASH_EXACT));
    return digest;
}
