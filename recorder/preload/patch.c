#include "recorder/preload/patch.h"

#include "recorder/preload/dump.h"

/* From entry.S. */
extern uint8_t hook_slots[], hook_slots_end[];
void hook_entry(void);
void probe_entry(void);

enum { CACHE_LINE = 64, READ_WRITE = PROT_READ | PROT_WRITE, READ_EXECUTE = PROT_READ | PROT_EXEC };
#define REACH (1L << 31)

static bool retiring_stopped;

static bool is_in_reach(const Patches *patches, const uint8_t *stubs, size_t size)
{
    intptr_t start = (intptr_t)patches->bias;
    intptr_t end = start + patches->plan.header->module_end;
    return (intptr_t)(stubs + size) - start < REACH && end - (intptr_t)stubs < REACH;
}

/* Finds room that a 32-bit jump can reach: wherever the kernel likes, then below the module, then above. */
static uint8_t *map_near(const Patches *patches, size_t size)
{
    const PlanHeader *header = patches->plan.header;
    uintptr_t start = (patches->bias ? patches->bias : header->texts[0].start) & -PAGE;
    uintptr_t end = round_to_pages(patches->bias + header->module_end);
    const uintptr_t hints[] = {0,
                               start - size - (1U << 20),
                               start - size - (1U << 26),
                               start - size - (1U << 29),
                               end + (3U << 29),
                               end + (1U << 30),
                               end + (1U << 28)};
    for (size_t i = 0; i < COUNT(hints); i++) {
        uint8_t *stubs = system_map((void *)hints[i], size, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (stubs && is_in_reach(patches, stubs, size))
            return stubs;
        if (stubs)
            SYS(SYS_munmap, stubs, size);
    }
    return NULL;
}

/* The slots inside librec.so have unwind rules, which a cancelled thread needs. */
static uint8_t *place_hooks(const Patches *patches, size_t size)
{
    static size_t used;
    uint8_t *slots = hook_slots + used;
    if (size > (size_t)(hook_slots_end - slots) || !is_in_reach(patches, slots, size))
        return map_near(patches, size);
    used += size;
    return slots;
}

static bool fill_stubs(const Patches *patches, const PlanPart *part, uint8_t *stubs)
{
    size_t size = round_to_pages(part->code_size);
    if (!stubs ||
        !system_map(stubs, size, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_POPULATE, -1, 0))
        return false;
    memcpy(stubs, plan_at(patches->plan, part->code), part->code_size);
    const uint32_t *fixups = plan_at(patches->plan, part->fixups);
    for (uint32_t i = 0; i < part->fixup_count; i++) {
        uint32_t distance = 0;
        __builtin_memcpy(&distance, stubs + fixups[i], sizeof distance);
        distance += (uint32_t)(patches->bias - (uintptr_t)stubs);
        __builtin_memcpy(stubs + fixups[i], &distance, sizeof distance);
    }
    if (part == &patches->plan.header->probes)
        *(uintptr_t *)(void *)stubs = (uintptr_t)probe_entry;
    for (uint32_t i = 0; part != &patches->plan.header->probes && i < part->patch_count; i++) {
        HookData *data = (HookData *)(void *)(stubs + (size_t)i * HOOK_SLOT_SIZE + HOOK_DATA);
        data->site += patches->bias;
        data->observer = (uintptr_t)hook_entry;
    }
    bool done = !SYS(SYS_mprotect, stubs, size, READ_EXECUTE);
    system_code_changed(stubs, size);
    return done;
}

static bool prepare_hooks(Patches *patches)
{
    const PlanPart *part = &patches->plan.header->hooks;
    size_t size = round_to_pages(part->code_size);
    if (!patches->hooks || !is_in_reach(patches, patches->hooks, size))
        patches->hooks = place_hooks(patches, size);
    return fill_stubs(patches, part, patches->hooks);
}

static uint16_t *counters_of(const Patches *patches)
{
    return (uint16_t *)(void *)(patches->probes + round_to_pages(patches->plan.header->probes.code_size) +
                                COUNTERS_HEAD_SIZE);
}

static uint8_t *blocks_of(const Patches *patches)
{
    return (uint8_t *)counters_of(patches) - COUNTERS_HEAD_SIZE +
           plan_blocks_offset(patches->plan.header->counter_count);
}

static bool prepare_probes(Patches *patches)
{
    const PlanHeader *header = patches->plan.header;
    size_t code_size = round_to_pages(header->probes.code_size);
    size_t blocks = plan_blocks_offset(header->counter_count);
    size_t counters_size = round_to_pages(blocks + plan_block_count(header->counter_count));
    if (!patches->counters_id || !is_in_reach(patches, patches->probes, code_size)) {
        patches->probes = map_near(patches, code_size + counters_size);
        patches->counters_id =
            patches->probes ? dump_map_counters(patches->probes + code_size, counters_size, blocks) : 0;
    }
    return patches->counters_id && fill_stubs(patches, &header->probes, patches->probes);
}

static bool is_original(const Patches *patches, const PlanPart *part)
{
    const PlanPatch *list = plan_at(patches->plan, part->patches);
    for (uint32_t i = 0; i < part->patch_count; i++)
        if (!(part == &patches->plan.header->marks && list[i].counter && patches->counters_id) &&
            memcmp((const void *)(patches->bias + list[i].site), list[i].original, PATCH_SIZE) != 0)
            return false;
    return true;
}

static void make_jump(const Patches *patches, const PlanPatch *patch, const uint8_t *stubs, uint8_t *jump)
{
    uint32_t distance = (uint32_t)((uintptr_t)stubs + patch->stub - patches->bias - patch->site - PATCH_SIZE);
    jump[0] = 0xe9;
    __builtin_memcpy(jump + 1, &distance, sizeof distance);
}

/* The loader's own code is patched while it runs, so code always stays executable. */
static bool make_text_writable(const Patches *patches, bool is_writable)
{
    const PlanRange *texts = patches->plan.header->texts;
    bool is_done = true;
    for (const PlanRange *text = texts; text < texts + TEXT_SEGMENT_LIMIT && text->size; text++) {
        uintptr_t start = (patches->bias + text->start) & -PAGE;
        size_t size = patches->bias + text->start + text->size - start;
        if (!is_writable)
            system_code_changed((const void *)start, size);
        is_done &= !SYS(SYS_mprotect, start, size, READ_EXECUTE | (is_writable ? PROT_WRITE : 0));
    }
    return is_done;
}

/* One call copies a run of pages for less than their faults would cost. Before Linux 5.14 it does nothing. */
static void copy_pages(const Patches *patches, const PlanPatch *list, uint32_t count)
{
    enum { POPULATE_WRITE = 23 };
    for (uint32_t first = 0, next = 1; first < count && !system_is_valgrind(); first = next++) {
        while (next < count && list[next].site / PAGE - list[next - 1].site / PAGE <= 1)
            next++;
        uintptr_t start = (patches->bias + list[first].site) & -PAGE;
        SYS(SYS_madvise, start, patches->bias + list[next - 1].site + PATCH_SIZE - start, POPULATE_WRITE);
    }
}

static void write_jumps(const Patches *patches, const PlanPart *part, const uint8_t *stubs)
{
    const PlanPatch *list = plan_at(patches->plan, part->patches);
    copy_pages(patches, list, part->patch_count);
    for (uint32_t i = 0; i < part->patch_count; i++)
        make_jump(patches, &list[i], stubs, (uint8_t *)(patches->bias + list[i].site));
}

Dump__Cause patch_apply(Patches *patches)
{
    const PlanHeader *header = patches->plan.header;
    bool has_hooks = header->hooks.patch_count;
    bool has_probes =
        header->probes.patch_count && is_original(patches, &header->probes) && prepare_probes(patches);
    uint32_t counters_id = has_probes ? patches->counters_id : 0;
    patches->counters_id = 0;
    if (!is_original(patches, &header->hooks))
        return DUMP__CAUSE__DEBUGGER; /* its breakpoints */
    if (!has_hooks && !has_probes)
        return DUMP__CAUSE__NONE;

    if ((has_hooks && !prepare_hooks(patches)) || !make_text_writable(patches, true))
        return DUMP__CAUSE__UNWRITABLE_CODE;
    write_jumps(patches, &header->hooks, patches->hooks);
    if (has_probes)
        write_jumps(patches, &header->probes, patches->probes);
    make_text_writable(patches, false);
    patches->counters_id = counters_id;
    return DUMP__CAUSE__NONE;
}

bool patch_apply_marks(Patches *patches)
{
    const PlanPart *part = &patches->plan.header->marks;
    if (!is_original(patches, part))
        return false;
    patches->marks = place_hooks(patches, round_to_pages(part->code_size));
    if (!fill_stubs(patches, part, patches->marks) || !make_text_writable(patches, true))
        return false;
    write_jumps(patches, part, patches->marks);
    make_text_writable(patches, false);
    return true;
}

void patch_count(const Patches *patches, uint32_t counter)
{
    counters_of(patches)[counter] = PROBE_STEP;
    __atomic_store_n(&blocks_of(patches)[counter / BLOCK_COUNTERS], 1, __ATOMIC_RELEASE);
}

uint64_t patch_count_hits(const Patches *patches)
{
    const uint16_t *counters = counters_of(patches);
    uint64_t hits = 0;
    for (uint32_t i = 0; i < patches->plan.header->counter_count; i++)
        hits += counters[i] != 0;
    return hits;
}

/* The last probe whose stub, or else whose counter, is not above `key`. Both rise. */
static const PlanPatch *find_probe(const Patches *patches, bool by_stub, uintptr_t key)
{
    const PlanPart *part = &patches->plan.header->probes;
    const PlanPatch *first = plan_at(patches->plan, part->patches);
    for (size_t count = part->patch_count; count > 1; count -= count / 2)
        if ((by_stub ? first[count / 2].stub : first[count / 2].counter) <= key)
            first += count / 2;
    return first;
}

/* Other threads may be running this code. They see either form whole, if it lies within one cache line. */
static bool replace_code(uintptr_t site, const uint8_t *code)
{
    uintptr_t last_word = (site | (CACHE_LINE - 1)) + 1 - sizeof(uint64_t);
    uintptr_t word = site < last_word ? site : last_word;
    uint64_t bytes = 0;
    __builtin_memcpy(&bytes, (const void *)word, sizeof bytes);
    memcpy((uint8_t *)&bytes + (site - word), code, PATCH_SIZE);
    if (SYS(SYS_mprotect, site & -PAGE, PAGE, READ_EXECUTE | PROT_WRITE))
        return false;
    __asm__ volatile("xchgq %0, (%1)" : "+r"(bytes) : "r"(word) : "memory");
    SYS(SYS_mprotect, site & -PAGE, PAGE, READ_EXECUTE);
    system_code_changed((const void *)site, PATCH_SIZE);
    return true;
}

bool patch_retire(const Patches *patches, uintptr_t stub)
{
    static bool busy; /* nobody waits for it: a probe that finds it taken comes back later */
    if (!patches->counters_id || stub - (uintptr_t)patches->probes >= patches->plan.header->probes.code_size)
        return false;
    const PlanPatch *probe = find_probe(patches, true, stub - (uintptr_t)patches->probes);
    uintptr_t site = patches->bias + probe->site;
    uint16_t *counter = &counters_of(patches)[probe->counter];
    *counter = PROBE_STEP | (*counter & PROBE_RETIRED);
    if (retiring_stopped || site % CACHE_LINE > CACHE_LINE - PATCH_SIZE ||
        __atomic_exchange_n(&busy, true, __ATOMIC_ACQUIRE))
        return true;
    *counter |= PROBE_RETIRED;
    replace_code(site, probe->original);
    __atomic_store_n(&busy, false, __ATOMIC_RELEASE);
    return true;
}

static bool rearm(const Patches *patches, uint32_t counter)
{
    const PlanPatch *probe = find_probe(patches, false, counter);
    uint8_t jump[PATCH_SIZE];
    make_jump(patches, probe, patches->probes, jump);
    return !retiring_stopped && replace_code(patches->bias + probe->site, jump);
}

static void take_block(const Patches *patches, uint32_t block, Notes *notes, bool (*may_rearm)(void))
{
    uint16_t *counters = counters_of(patches);
    for (uint32_t first = block * BLOCK_COUNTERS; first < (block + 1) * BLOCK_COUNTERS; first += 4) {
        uint64_t four = 0;
        __builtin_memcpy(&four, counters + first, sizeof four);
        for (uint32_t i = first; four; i++, four >>= 16) {
            if (!(uint16_t)four)
                continue;
            notes_add_rising(notes, i);
            if (four & PROBE_RETIRED && !(may_rearm && may_rearm() && rearm(patches, i)))
                blocks_of(patches)[block] = 1;
            else
                counters[i] = 0;
        }
    }
}

void patch_take_hits(const Patches *patches, Notes *notes, bool (*may_rearm)(void))
{
    uint64_t *words = (uint64_t *)(void *)blocks_of(patches);
    notes_begin(notes, DUMP__NOTE__ENTERED, patches->counters_id);
    for (uint32_t i = 0; i < plan_block_count(patches->plan.header->counter_count) / sizeof *words; i++) {
        /* A probe counts first and sets its block second, so clearing the block first loses no hit. */
        uint64_t blocks = words[i] ? __atomic_exchange_n(&words[i], 0, __ATOMIC_SEQ_CST) : 0;
        for (uint32_t block = i * (uint32_t)sizeof *words; blocks; block++, blocks >>= 8)
            if ((uint8_t)blocks)
                take_block(patches, block, notes, may_rearm);
    }
    notes_end(notes);
}

void patch_stop_retiring(void)
{
    retiring_stopped = true;
}
