/*
 * A plan: the patches for one ELF file, written by the planner and applied by the preload.
 *
 * It has three parts. Hooks call the observer before system calls and at a few entries in libc; probes
 * count function entries; marks are hooks at the entries that begin and end cases. Each part is stub code,
 * linked as if it lay at the module's address 0, and the sites that jump to it.
 *
 * Plans are a cache: the format may change with any build.
 */
#ifndef SCHEMAS_PLAN_FORMAT_H
#define SCHEMAS_PLAN_FORMAT_H

#include "schemas/mark_format.h"

#include <stddef.h>
#include <stdint.h>

#define PLANNER_PATH "reckon/planner" /* from the folder of librec.so */
#define PLAN_SUFFIX ".plan"

enum {
    TEXT_SEGMENT_LIMIT = 4,
    PATCH_SIZE = 5, /* jmp rel32 */

    /* A hook's stub fills one slot. recorder/preload/entry.S has the unwind rules for this layout. */
    HOOK_SLOT_SIZE = 128,
    HOOK_CALL_START = 48, /* instructions that run before the observer end here */
    HOOK_CALL_END = 59,
    HOOK_DATA = 104, /* a HookData */

    /* Probe code starts with the address of the routine that retires a hot probe. */
    PROBE_CODE_START = 16,
    PROBE_STEP = 16,        /* what a hit adds to its counter, which turns negative after 2,048 */
    PROBE_RETIRED = 1,      /* a bit of the counter */
    BLOCK_COUNTERS = 32,    /* a probe also sets its block's byte, so that a cut need not read every counter */
    COUNTERS_HEAD_SIZE = 24 /* the counters' mapping starts on the page after the code, with this header */
};

typedef enum {
    HOOK_SYSTEM_CALL,
    HOOK_LOADER_SYSTEM_CALL,
    HOOK_CANCELLABLE_CALL, /* a call of glibc's __syscall_cancel_arch(flag, number, arguments...) */
    HOOK_CANCELLABLE_JUMP, /* the same as a tail call */
    HOOK_GETENV,
    HOOK_DLSYM,
    HOOK_DLMOPEN,
    HOOK_ASSERTION,
    HOOK_MODULES_CHANGED,
    HOOK_MARK
} HookKind;

typedef struct {
    uint32_t kind;
    uint32_t mark; /* the index of its first Mark */
    uint64_t site; /* where unwinding goes on; the preload adds the load address */
    uint64_t observer;
} HookData;

typedef struct {
    uint32_t site;    /* an address in the module */
    uint32_t stub;    /* an offset in the part's code; patches are in this order */
    uint32_t counter; /* of a probe; of a mark that takes the place of a probe, that plus 1 */
    uint8_t original[8];
} PlanPatch;

/* Offsets are from the start of the plan. A fix-up is the code offset of a rel32 into the module. */
typedef struct {
    uint32_t patches, patch_count;
    uint32_t fixups, fixup_count;
    uint32_t code, code_size;
} PlanPart;

typedef struct {
    uint32_t start, size;
} PlanRange;

typedef struct {
    uint64_t checksum; /* XXH64 of all that follows */
    uint64_t layout;   /* image_layout(): which function each counter stands for */
    uint32_t cause;    /* the Dump__Cause if the module hides something from the hooks */
    uint32_t counter_count;
    PlanRange texts[TEXT_SEGMENT_LIMIT]; /* the executable segments, in order; the rest are empty */
    uint32_t module_end;
    uint32_t has_cases;           /* some of its marks begin or name a case */
    uint32_t recipes;             /* the Marks, and the texts that they name */
    uint32_t ranges, range_count; /* writable data that cases may leave changed */
    PlanPart hooks, probes, marks;
} PlanHeader;

static inline size_t plan_block_count(uint32_t counter_count)
{
    return (counter_count / BLOCK_COUNTERS + 8) & ~7U; /* whole words */
}

/* The blocks' bytes follow the counters, after a field's head. The offset is within the mapping. */
static inline size_t plan_blocks_offset(uint32_t counter_count)
{
    return COUNTERS_HEAD_SIZE + plan_block_count(counter_count) * BLOCK_COUNTERS * sizeof(uint16_t) + 8;
}

#endif
