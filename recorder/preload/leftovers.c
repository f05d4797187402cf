#include "recorder/preload/leftovers.h"

#include "recorder/preload/system.h"
#include "schemas/dump_format.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

extern char **current_environment __asm__("__environ") __attribute__((weak, visibility("default")));

enum { VARIABLE_LIMIT = 4096, STRIDE = 64 };

typedef struct {
    uint32_t key;
    uint64_t hash;
} Variable;

typedef struct {
    Variable variables[VARIABLE_LIMIT];
    size_t count;
} Variables;

static bool may_have_moved = true;

static uint64_t word_at(const uint8_t *bytes)
{
    uint64_t word = 0;
    __builtin_memcpy(&word, bytes, sizeof word);
    return word;
}

/* The kernel maps memory far up, except for the break of a program at a fixed address. */
static bool points_to_heap(uint64_t word)
{
    if (word % 8 || word < 1 << 22 || word >> 47 || modules_at(word))
        return false;
    return word >> 40 ||
           (word >> 32 == 0 && word < (uint64_t)SYS(SYS_brk, 0) && system_can_read((void *)word, 1));
}

/* The offset of the first byte from `at` on that differs, or `size`. */
static size_t find_difference(const uint8_t *now, const uint8_t *before, size_t at, size_t size)
{
    for (uint64_t bits = 0; at + STRIDE <= size; at += STRIDE) {
#pragma GCC unroll 8
        for (size_t i = 0; i < STRIDE; i += 8)
            bits |= word_at(now + at + i) ^ word_at(before + at + i);
        if (bits)
            break;
    }
    while (at + 8 <= size && word_at(now + at) == word_at(before + at))
        at += 8;
    while (at < size && now[at] == before[at])
        at++;
    return at;
}

/* Calls `note` for each run of bytes that differs from the shadow. True if there was one. */
static bool compare(Notes *notes, const Module *module,
                    void (*note)(Notes *, const Module *, uint8_t *shadow, uint32_t start, uint32_t end))
{
    const PlanHeader *header = module->patches.plan.header;
    const PlanRange *range = plan_at(module->patches.plan, header->ranges);
    uint8_t *shadow = module->shadow;
    bool differs = false;
    for (const PlanRange *last = range + header->range_count; range < last; shadow += range++->size) {
        const uint8_t *now = (const uint8_t *)(module->patches.bias + range->start);
        for (size_t at = 0, end = 0; (at = find_difference(now, shadow, end, range->size)) < range->size;) {
            for (end = at + 1; end < range->size && now[end] != shadow[end];)
                end++;
            note(notes, module, shadow + at, range->start + (uint32_t)at, range->start + (uint32_t)end);
            differs = true;
        }
    }
    return differs;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): it has note_change()'s type */
static void note_pointers(Notes *notes, const Module *module, uint8_t *shadow, uint32_t start, uint32_t end)
{
    (void)shadow;
    for (uint32_t word = start & ~7U; word < end; word += 8)
        if (word + 1 > notes->last + 1 && points_to_heap(word_at((const uint8_t *)module->patches.bias + word)))
            notes_add_rising(notes, word);
}

static void note_change(Notes *notes, const Module *module, uint8_t *shadow, uint32_t start, uint32_t end)
{
    memcpy(shadow, (const uint8_t *)module->patches.bias + start, end - start);
    notes_add_rising(notes, start * 2);
    notes_add_rising(notes, (end - 1) * 2 + 1);
}

static uint8_t *map_shadow(const Patches *patches)
{
    const PlanRange *ranges = plan_at(patches->plan, patches->plan.header->ranges);
    size_t size = 1;
    for (uint32_t i = 0; i < patches->plan.header->range_count; i++)
        size += ranges[i].size;
    return system_map(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* The first shadow is all zeros, so that every pointer is looked at once. */
void leftovers_note_globals(Notes *notes, Module *module)
{
    module->shadow = module->shadow ? module->shadow : map_shadow(&module->patches);
    if (!module->shadow) {
        notes->signs |= DUMP__SIGN__UNSURE;
        return;
    }
    notes_begin(notes, DUMP__NOTE__POINTS_TO_HEAP, module->patches.counters_id);
    bool differs = compare(notes, module, note_pointers);
    notes_end(notes);
    if (!differs)
        return;
    notes_begin(notes, DUMP__NOTE__CHANGED, module->patches.counters_id);
    compare(notes, module, note_change);
    notes_end(notes);
}

static void note_missing(Notes *notes, const Variables *these, const Variables *from)
{
    for (size_t i = 0; i < these->count; i++) {
        size_t same = i < from->count && from->variables[i].hash == these->variables[i].hash ? i : 0;
        while (same < from->count && from->variables[same].hash != these->variables[i].hash)
            same++;
        if (same == from->count)
            notes_add(notes, these->variables[i].key);
    }
}

static void note_variables(Notes *notes, char *const *environment)
{
    static Variables sets[2];
    static size_t turn;
    const Variables *before = &sets[turn];
    Variables *now = &sets[turn ^= 1];
    uintptr_t checked_page = 0;
    for (now->count = 0; *environment && now->count < VARIABLE_LIMIT; environment++)
        if (system_can_read_more_text(*environment, &checked_page))
            now->variables[now->count++] = (Variable){variable_key(*environment, text_span(*environment, "=")),
                                                      XXH64(*environment, strlen(*environment), 0)};
    notes->signs |= *environment ? DUMP__SIGN__UNSURE : 0;
    notes_begin(notes, DUMP__NOTE__SET_VARIABLES, 0);
    note_missing(notes, now, before);
    note_missing(notes, before, now);
    notes_end(notes);
}

void leftovers_expect_directory(void)
{
    may_have_moved = true;
}

void leftovers_note_process(Notes *notes)
{
    static uint64_t last_pointers, last_directory;
    static char *const nothing[] = {NULL};
    char *const *environment = &current_environment && current_environment ? current_environment : nothing;
    uint64_t pointers = 1;
    for (char *const *entry = environment; *entry; entry++)
        pointers = pointers * 31 + (uintptr_t)*entry;
    if (pointers != last_pointers)
        note_variables(notes, environment);
    last_pointers = pointers;
    if (!may_have_moved)
        return;
    may_have_moved = false;
    TEXT(directory);
    text_add_descriptor(&directory, AT_FDCWD);
    uint64_t hash = XXH64(directory.bytes, directory.length, 0);
    notes->signs |= hash != last_directory ? DUMP__SIGN__CHANGED_DIRECTORY : 0;
    last_directory = hash;
}
