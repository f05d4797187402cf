#include "recorder/preload/callbacks.h"

#include "recorder/preload/ask.h"
#include "recorder/preload/cut.h"
#include "recorder/preload/system.h"
#include "schemas/answer_format.h"

#include <string.h>
#include <sys/mman.h>

enum { SET_UP, BODY, TEAR_DOWN, STEPS };
enum { THUNK_SIZE = 16, THUNKS = PAGE / THUNK_SIZE, NAME_ROOM = 16 * PAGE };

typedef long Function(long, long);

typedef struct {
    Function *original, *skip; /* `skip` is set if the case is skipped */
    const char *name;
    uint8_t framework;
    bool begins, is_body, ends;
} StandIn;

/* Each thunk loads the address of its stand-in as a third argument, and jumps to the handler. */
typedef struct Block {
    uint8_t thunks[THUNKS][THUNK_SIZE];
    long (*handler)(long, long, const StandIn *);
    struct Block *older;
    size_t used, name_bytes;
    StandIn stand_ins[THUNKS];
    char names[NAME_ROOM];
} Block;

static Block *newest;
static Function *skip_function;

static long run_step(long first, long second, const StandIn *stand_in)
{
    long result = 0;

    if (stand_in->begins && stand_in->skip)
        cut_add_sign(DUMP__SIGN__SKIPPED);
    if (stand_in->begins)
        cut_here((Cut){DUMP__BOUNDARY__CASE_BEGINS, stand_in->framework, stand_in->name, 0});
    if (!stand_in->skip)
        result = stand_in->original(first, second);
    else if (stand_in->is_body)
        stand_in->skip((long)SKIP_MESSAGE, 0);
    if (stand_in->ends)
        cut_here((Cut){DUMP__BOUNDARY__CASE_ENDS, stand_in->framework, NULL, 0});
    return result;
}

static void write_relative(uint8_t *instruction, const char *opcode, size_t length, const void *target)
{
    uint32_t distance = (uint32_t)((uintptr_t)target - (uintptr_t)instruction - length - sizeof distance);
    memcpy(instruction, opcode, length);
    memcpy(instruction + length, &distance, sizeof distance);
}

static bool make_room(size_t name_size)
{
    if (newest && newest->used + STEPS <= THUNKS && newest->name_bytes + name_size <= NAME_ROOM)
        return true;
    Block *block = name_size <= NAME_ROOM ? system_map(NULL, sizeof *block, PROT_READ | PROT_WRITE,
                                                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                                          : NULL;
    for (size_t i = 0; block && i < THUNKS; i++) {
        write_relative(block->thunks[i], "\x48\x8d\x15", 3, &block->stand_ins[i]); /* lea, to %rdx */
        write_relative(block->thunks[i] + 7, "\xff\x25", 2, &block->handler);      /* jmp * */
    }
    if (!block || SYS(SYS_mprotect, block, sizeof block->thunks, PROT_READ | PROT_EXEC))
        return false;
    block->handler = run_step;
    block->older = newest;
    newest = block;
    return true;
}

/* One of the framework's functions may hand the case on to another. */
static bool is_thunk(long function)
{
    for (const Block *block = newest; block; block = block->older)
        if ((uintptr_t)function - (uintptr_t)block < sizeof block->thunks)
            return true;
    return false;
}

void callbacks_wrap(long *const places[STEPS], const char *name, unsigned framework, uintptr_t skip)
{
    size_t size = strlen(name) + 1;
    if (!*places[BODY] || is_thunk(*places[BODY]) || !make_room(size))
        return;
    StandIn stand_in = {.skip = ask_skips_case(name, &(long){0}) ? (Function *)skip : NULL,
                        .name = memcpy(newest->names + newest->name_bytes, name, size),
                        .framework = (uint8_t)framework};
    newest->name_bytes += size;
    int first = *places[SET_UP] ? SET_UP : BODY;
    int last = *places[TEAR_DOWN] ? TEAR_DOWN : BODY;
    for (int step = first; step <= last; step++) {
        stand_in.original = (Function *)*places[step];
        stand_in.begins = step == first;
        stand_in.is_body = step == BODY;
        stand_in.ends = step == last;
        newest->stand_ins[newest->used] = stand_in;
        *places[step] = (long)newest->thunks[newest->used++];
    }
}

static void skip_body(void)
{
    skip_function((long)SKIP_MESSAGE, 0);
}

long callbacks_skipper(uintptr_t skip)
{
    skip_function = (Function *)skip;
    return (long)skip_body;
}
