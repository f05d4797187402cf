#include "recorder/planner/hooks.h"

#include "core/framework/framework.h"
#include "core/image/window.h"
#include "core/image/x86/registers.h"
#include "schemas/observed_calls.h"

enum { LOOK_BACK = 12, WINDOW_STARTS = 5 };

typedef struct {
    Stubs *stubs;
    GHashTable *taken; /* addresses of instructions that a hook has moved */
    bool missed;
} Hooks;

static const char *library_name(const ElfFile *file)
{
    return elf_file_dynamic_text(file, elf_file_dynamic(file, DT_SONAME));
}

bool hooks_is_c_library(const ElfFile *file)
{
    return word_in(library_name(file), "libc.so.6 libdl.so.2 ld-linux-x86-64.so.2");
}

static bool try_window(Hooks *hooks, HookKind kind, uint64_t start, uint64_t site, uint64_t end)
{
    uint64_t taken_end = MAX(end, start + PATCH_SIZE);
    for (uint64_t at = start; at < taken_end; at++)
        if (g_hash_table_contains(hooks->taken, GSIZE_TO_POINTER(at)))
            return false;
    if (!stubs_add_hook(hooks->stubs, (HookData){.kind = kind, .site = site}, start, end))
        return false;
    for (uint64_t at = start; at < taken_end; at++)
        g_hash_table_add(hooks->taken, GSIZE_TO_POINTER(at));
    return true;
}

/* Best is a window that ends at the site, so that a system call blocks in its own place. */
static void add_hook(Hooks *hooks, HookKind kind, uint64_t site)
{
    const Image *image = hooks->stubs->image;
    for (int pass = 0; pass < 2; pass++) {
        uint64_t start = site;
        for (int i = 0; start && i < WINDOW_STARTS; i++, start = window_previous_instruction(image, start)) {
            uint64_t end = window_end(image, start, site);
            if (end && (pass || end == site) && try_window(hooks, kind, start, site, end))
                return;
        }
    }
    hooks->missed = true;
}

/* The number that the straight code before a system call leaves in %eax, or -1. */
static int64_t call_number(const Image *image, uint64_t site)
{
    X86Code code = image_code(image, image_atom(image, image_code_at(image, site)));
    uint64_t at = site;
    for (int i = 0; i < LOOK_BACK && !image_marked(image, at, TEXT_TARGET) &&
                    (at = window_previous_instruction(image, at));
         i++) {
        X86Instruction instruction;
        const uint8_t *bytes = image_decode(image, at, &instruction);
        bool is_long_form = !instruction.map && instruction.opcode == 0xc7 && instruction.modrm == 0xc0 &&
                            instruction.rex == 0x48;
        if (x86_constant_register(&instruction) == X86_RAX || is_long_form)
            return x86_field(bytes + instruction.immediate_offset, 4);
        if (x86_writes_rax(code, at))
            break;
    }
    return -1;
}

/*
 * From glibc 2.41 on, a thread is cancelled only if the signal finds it inside __syscall_cancel_arch, so
 * that function is left alone and the calls to it are hooked. It starts by testing the cancel flag.
 */
static bool hook_callers_of_cancel_bridge(Hooks *hooks, uint64_t site)
{
    const Image *image = hooks->stubs->image;
    const Atom *bridge = image_atom(image, image_code_at(image, site));
    const uint8_t *code = elf_file_bytes_at(image->elf, bridge->start + bridge->probe_offset, 4);
    if (!hooks_is_c_library(image->elf) || !code || memcmp(code, "\x8b\x07\xa8\x08", 4) != 0)
        return false;
    EACH (const Reference, reference, image->references) {
        X86Instruction instruction;
        uint64_t call = reference->site - reference->lead;
        if (reference->target != bridge->start || !image_decode(image, call, &instruction))
            continue;
        add_hook(hooks, instruction.kind == X86_CALL ? HOOK_CANCELLABLE_CALL : HOOK_CANCELLABLE_JUMP, call);
        hooks->missed |= reference->kind != REFERENCE_BRANCH;
    }
    return true;
}

static void hook_system_calls(Hooks *hooks)
{
    const Image *image = hooks->stubs->image;
    bool is_loader = g_str_has_prefix(library_name(image->elf), "ld-linux");
    EACH (const uint64_t, site, image->system_calls) {
        int64_t number = call_number(image, *site);
        bool is_relevant =
            number < 0 || (number < OBSERVED_CALL_LIMIT && observed_calls[number].kind != CALL_IGNORED);
        if (is_relevant && !hook_callers_of_cancel_bridge(hooks, *site))
            add_hook(hooks, is_loader ? HOOK_LOADER_SYSTEM_CALL : HOOK_SYSTEM_CALL, *site);
    }
}

static void hook_entries(Hooks *hooks, bool is_c_library)
{
    static const struct {
        const char *name;
        HookKind kind;
    } entries[] = {{"getenv", HOOK_GETENV},        {"dlsym", HOOK_DLSYM},
                   {"dlvsym", HOOK_DLSYM},         {"__assert_fail", HOOK_ASSERTION},
                   {"dlmopen", HOOK_DLMOPEN},      {"_dl_debug_state", HOOK_MODULES_CHANGED},
                   {UBSAN_REPORTS, HOOK_ASSERTION}};
    const Image *image = hooks->stubs->image;
    EACH (const ElfSymbol, symbol, image->elf->dynamic_symbols) {
        for (size_t i = is_c_library ? 0 : G_N_ELEMENTS(entries) - 1;
             symbol->defined && i < G_N_ELEMENTS(entries); i++) {
            uint32_t index =
                g_str_equal(symbol->name, entries[i].name) ? image_code_at(image, symbol->address) : NO_ATOM;
            uint64_t site = index == NO_ATOM ? 0 : symbol->address + image_atom(image, index)->probe_offset;
            if (site &&
                !g_hash_table_contains(hooks->taken, GSIZE_TO_POINTER(site))) /* versions share an entry */
                hooks->missed |= !window_end(image, site, site) ||
                                 !try_window(hooks, entries[i].kind, site, site, window_end(image, site, site));
        }
    }
}

Dump__Cause hooks_add(Stubs *stubs)
{
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    Hooks hooks = {stubs, taken, stubs->image->hides_system_calls};
    const ElfFile *elf = stubs->image->elf;
    if (hooks_is_c_library(elf) ||
        symbol_matches_any(library_name(elf), PATTERNS("libubsan.so*", "libclang_rt.*san*")))
        hook_entries(&hooks, hooks_is_c_library(elf));
    hook_system_calls(&hooks);
    return hooks.missed ? DUMP__CAUSE__HIDDEN_SYSTEM_CALL : DUMP__CAUSE__NONE;
}
