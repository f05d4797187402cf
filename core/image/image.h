/*
 * A linked ELF file as a graph. Its nodes are atoms: functions, data objects, pieces of unnamed data and
 * imported names. Its edges are the addresses that one atom holds of another.
 *
 * image_open() finds the code, which is all that patching needs. image_link() adds the data and gives
 * every atom a name of its own, which hashing and reach need. An image owns everything that it returns.
 */
#ifndef CORE_IMAGE_IMAGE_H
#define CORE_IMAGE_IMAGE_H

#include "core/base/digest.h"
#include "core/image/elf_file.h"
#include "core/image/x86/decode.h"
#include "core/image/x86/registers.h"

#define NO_ATOM UINT32_MAX

enum { TEXT_LIMIT = INT32_MAX }; /* the highest address at which code may end */

typedef enum {
    ATOM_FUNCTION,
    ATOM_FRAGMENT, /* code that is no entry point: a .cold part, or whatever lies between functions */
    ATOM_OBJECT,
    ATOM_PIECE, /* unnamed data, from one referenced address to the next */
    ATOM_IMPORT
} AtomKind;

typedef struct {
    uint64_t start, size;
    const char *symbol; /* as the symbol table has it, or NULL */
    const char *file;   /* the source file of a static symbol, or "" */
    const char *name;   /* unique in the image; NULL for a read-only piece */
    Digest traits;      /* what belongs to it beside its bytes: unwind rules, exported names */
    uint32_t first_reference, reference_count;
    uint32_t owner; /* the first atom that refers to it, or NO_ATOM */
    uint8_t kind;
    uint8_t probe_offset; /* past endbr64 */
    bool decoded : 1;     /* all of it is instructions */
    bool opaque : 1;      /* its references are not all known, so it depends on every loaded byte */
    bool keeps_entry : 1; /* something other than a call relies on its first bytes */
    bool probed : 1;
    bool exported : 1;
    bool writable : 1;
    bool asks_cpu : 1;
    bool uses_thread_locals : 1;
    bool reports_failure : 1;  /* with a line number; see lines.c */
    bool only_instruments : 1; /* a constructor or destructor that AddressSanitizer has added */
    bool only_registers : 1;   /* see registrars.h and case_tables.h */
    bool adds_offsets : 1;     /* it adds 32-bit table entries to the table's address */
    bool is_text : 1;          /* a piece that is one C string */
    bool is_operand : 1;       /* a piece that one load reads whole */
    bool is_jump_table : 1;
    bool is_location : 1; /* a Rust source position, or the description of a case or a sanitizer's check */
    bool keeps_zeros : 1; /* a piece that lies between two labels has no padding to trim */
} Atom;

typedef enum {
    REFERENCE_BRANCH,  /* a call or jump, or running on into the next atom */
    REFERENCE_ACCESS,  /* a load or store of access_size bytes */
    REFERENCE_ADDRESS, /* an instruction takes the address */
    REFERENCE_INDEXED, /* an instruction adds registers to it */
    REFERENCE_POINTER, /* data holds it */
    REFERENCE_EXACT,   /* through the GOT, or from the unwind tables: never biased */
    REFERENCE_LINE     /* no address: a line number that only a failure report reads */
} ReferenceKind;

typedef struct {
    uint64_t site;   /* the field that holds it; `width` is 0 if there is none */
    uint64_t target; /* an address; for an import, the addend */
    uint32_t atom;   /* the target's, or NO_ATOM if it lies outside all of them */
    uint16_t access_size;
    uint8_t kind, width;
    uint8_t lead;     /* how far the instruction starts before the field */
    bool report_only; /* it says where a failure happened, and nothing else reads it */
} Reference;

typedef struct CaseTables CaseTables;
typedef struct ImageHashes ImageHashes;

typedef struct {
    ElfFile *elf;
    GArray *atoms; /* Atom: code by address, then imports, then data by address */
    uint32_t code_count, data_first;
    GArray *references;   /* Reference, grouped by atom, by site */
    GArray *unwind;       /* UnwindEntry */
    GArray *system_calls; /* uint64_t: the address of each syscall instruction in a function */
    uint64_t text_start, text_end;
    uint8_t *text_marks; /* TEXT_ bits for each byte of code */
    bool hides_system_calls;
    bool has_rust;      /* whose strings have no terminator */
    bool has_functions; /* false if it can only be compared as a whole */

    bool has_registrars;
    CaseTables *case_tables; /* or NULL */
    GHashTable *labels;      /* see registrars_label() */
    char *root;
    GStringChunk *texts;
    GHashTable *by_name; /* an atom's index, plus one */
    ImageHashes *hashes;
} Image;

enum { TEXT_INSTRUCTION = 1, TEXT_TARGET = 2 };

/* NULL, with an error, if the file is no x86-64 ELF module. */
Image *image_open(const char *path, GError **error);
void image_free(Image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, image_free)

/* Call it once, and only if has_functions. The checkout's `root` is hashed as a marker. */
void image_link(Image *image, const char *root);

/* Identifies the functions and which of them are probed, so that counters are never misread. */
uint64_t image_layout(const Image *image);

uint32_t image_code_at(const Image *image, uint64_t address);
uint32_t image_data_at(const Image *image, uint64_t address);
uint32_t image_find(const Image *image, const char *name);

/* Decodes the instruction at an address. Returns its bytes, or NULL. */
const uint8_t *image_decode(const Image *image, uint64_t address, X86Instruction *instruction);

static inline Atom *image_atom(const Image *image, uint32_t index)
{
    return &g_array_index(image->atoms, Atom, index);
}

static inline X86Code image_code(const Image *image, const Atom *atom)
{
    return (X86Code){elf_file_bytes_at(image->elf, atom->start, atom->size), atom->start, atom->size};
}

static inline bool atom_is_code(const Atom *atom)
{
    return atom->kind <= ATOM_FRAGMENT;
}

static inline bool atom_lists_calls_at_load(const Atom *atom)
{
    return atom->kind == ATOM_OBJECT && atom->symbol[0] == '.' &&
           word_in(atom->symbol, ".init_array .fini_array");
}

static inline bool image_marked(const Image *image, uint64_t address, unsigned mark)
{
    return address >= image->text_start && address < image->text_end &&
           image->text_marks[address - image->text_start] & mark;
}

#define EACH_REFERENCE(reference, image, atom)                                                                 \
    for (Reference *reference = &g_array_index((image)->references, Reference, (atom)->first_reference),       \
                   *reference##_end = reference + (atom)->reference_count;                                     \
         reference != reference##_end; reference++)

#endif
