#include "recorder/preload/marks.h"

#include "recorder/preload/ask.h"
#include "recorder/preload/callbacks.h"
#include "recorder/preload/cut.h"
#include "recorder/preload/event.h"
#include "recorder/preload/modules.h"
#include "recorder/preload/system.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

/* From entry.S. */
extern const uint8_t mark_wrap[], mark_return[];

typedef struct {
    const Patches *patches;
    Registers *registers;
} Entry;

static long *argument(Registers *registers, unsigned base)
{
    long *const arguments[] = {&registers->rdi, &registers->rsi, &registers->rdx, &registers->rcx,
                               &registers->r8,  &registers->r9,  &registers->rax};
    return arguments[base - FROM_RDI];
}

/* 0 if there is none, or if it leads to memory that cannot be read. `page` is as for system_can_read_more(). */
static uintptr_t evaluate(Entry entry, const Operand *operand, uintptr_t *page)
{
    uintptr_t value = 0;
    if (operand->base == FROM_MODULE && entry.patches)
        value = entry.patches->bias;
    else if (operand->base == FROM_PLAN && entry.patches)
        value = (uintptr_t)plan_at(entry.patches->plan, entry.patches->plan.header->recipes);
    else if (operand->base && operand->base <= FROM_RESULT)
        value = (uintptr_t)*argument(entry.registers, operand->base);
    value += operand->offsets[0];
    for (unsigned i = 1; i <= operand->loads; i++) {
        if (value % sizeof value || !system_can_read_more(value, page))
            return 0;
        value = *(const uintptr_t *)value + operand->offsets[i];
    }
    return value;
}

static bool holds(Entry entry, const Condition *condition)
{
    uintptr_t page = 0;
    uintptr_t value = evaluate(entry, &condition->operand, &page);
    uint32_t number = condition->size ? 0 : (uint32_t)value;
    if (condition->size && (!value || value % condition->size || !system_can_read_more(value, &page)))
        return false;
    if (condition->size)
        memcpy(&number, (const void *)value, condition->size);
    return condition->values >> (number < 31 ? number : 31) & 1;
}

/* Leaves the name empty if a part of it cannot be read. */
static void find_name(Entry entry, const Mark *mark, Text *name)
{
    uintptr_t page = 0;
    for (size_t i = 0; i < COUNT(mark->name) && mark->name[i].base; i++) {
        char thread_name[16] = "";
        const char *part = (const char *)evaluate(entry, &mark->name[i], &page);
        if (mark->name[i].base == FROM_THREAD_NAME && !SYS(SYS_prctl, PR_GET_NAME, thread_name))
            part = thread_name;
        if (!system_can_read_more_text(part, &page)) {
            text_cut(name, 0);
            return;
        }
        text_add_bytes(name, &mark->separator, i);
        text_add(name, part);
    }
}

static uintptr_t skip_function(Entry entry, const Mark *mark)
{
    return mark->skip ? entry.patches->bias + mark->function : 0;
}

/* True if the marked function is not going to run. */
static bool skip_case(Entry entry, const Mark *mark, const char *name)
{
    Registers *registers = entry.registers;
    long result = 0;
    if (!mark->skip || cut_is_in_case() || !ask_skips_case(name, &result))
        return false;
    switch ((MarkSkip)mark->skip) {
    case SKIP_BY_CALLBACK:
        cut_add_sign(DUMP__SIGN__SKIPPED);

        *argument(registers, mark->callbacks[1]) = callbacks_skipper(skip_function(entry, mark));
        return false;
    case SKIP_BY_FLAG:
        *(bool *)evaluate(entry, &mark->value, &(uintptr_t){0}) = true;
        return false;
    case SKIP_BY_JUMP:
        cut_add_sign(DUMP__SIGN__SKIPPED);
        registers->stub = (const uint8_t *)skip_function(entry, mark);
        return true;
    default:
        registers->rax = mark->size ? (long)memset((void *)registers->rdi, 0, mark->size) : result;
        registers->stub = mark_return;
        return true;
    }
}

static void wrap_callbacks(Entry entry, const Mark *mark, const char *name)
{
    long none = 0;
    long *places[COUNT(mark->callbacks)];
    for (size_t i = 0; i < COUNT(places); i++)
        places[i] = mark->callbacks[i] ? argument(entry.registers, mark->callbacks[i]) : &none;
    callbacks_wrap(places, name, mark->framework, skip_function(entry, mark));
}

/* The table may be constant, so the framework gets a copy. */
static void wrap_table(Entry entry, const Mark *mark)
{
    Registers *registers = entry.registers;
    size_t size = (uint32_t)registers->rdx * (size_t)mark->size;
    char *table = size && system_can_read((const void *)registers->rsi, size)
                      ? system_map(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                      : NULL;
    if (!table)
        return;
    registers->rsi = (long)memcpy(table, (const void *)registers->rsi, size);
    for (char *row = table; row < table + size; row += mark->size) {
        long *places[COUNT(mark->callbacks)];
        for (size_t i = 0; i < COUNT(places); i++)
            places[i] = (long *)(void *)(row + mark->callbacks[i]);
        const char *name = *(const char **)(void *)row;
        if (system_can_read_text(name))
            callbacks_wrap(places, name, mark->framework, skip_function(entry, mark));
    }
}

static void cut_at(Entry entry, const Mark *mark, const char *name)
{
    uintptr_t value = evaluate(entry, &mark->value, &(uintptr_t){0});
    if (!mark->wraps && mark->fails.values && holds(entry, &mark->fails))
        cut_add_sign(DUMP__SIGN__FAILED);
    cut_here((Cut){mark->boundary, mark->framework, *name ? name : NULL, value});
}

static void wrap(Registers *registers, const Mark *mark)
{
    registers->red_zone[14] = (long)mark;
    registers->red_zone[15] = (long)registers->stub;
    registers->stub = mark_wrap;
}

/* True if the marked function is not going to run. */
static bool act(Entry entry, const Mark *mark)
{
    TEXT(name);
    if (mark->action != MARK_GATE || ask_skips_cases())
        find_name(entry, mark, &name);
    switch ((MarkAction)mark->action) {
    case MARK_FAILURE:
        cut_add_sign(DUMP__SIGN__FAILED);
        return false;
    case MARK_REPORT:
        event_write(&(Event){.kind = DUMP__KIND__ASSERTION});
        return false;
    case MARK_CALLBACKS:
        wrap_callbacks(entry, mark, name.bytes);
        return false;
    case MARK_TABLE:
        wrap_table(entry, mark);
        return false;
    default:
        if (skip_case(entry, mark, name.bytes))
            return true;
        /* A mark that wraps an end only wants to see the result. */
        if (mark->action == MARK_BOUNDARY && !(mark->wraps && mark->boundary == DUMP__BOUNDARY__CASE_ENDS))
            cut_at(entry, mark, name.bytes);
        if (mark->wraps)
            wrap(entry.registers, mark);
        return false;
    }
}

void marks_observe(const HookData *hook, Registers *registers)
{
    const Module *module = modules_at(hook->site);
    Entry entry = {&module->patches, registers};
    const Mark *mark = plan_at(entry.patches->plan, entry.patches->plan.header->recipes);
    bool is_skipped = false;
    for (mark += hook->mark;; mark++) {
        bool is_early = mark->boundary >= DUMP__BOUNDARY__ONCE_BEGINS &&
                        mark->boundary <= DUMP__BOUNDARY__ONCE_ENDS && !cut_has_begun();
        if (!is_early && (!mark->when.values || holds(entry, &mark->when)))
            is_skipped |= act(entry, mark);
        if (mark->is_last)
            break;
    }
    if (mark->counter && entry.patches->counters_id && !is_skipped)
        patch_count(entry.patches, mark->counter - 1);
}

void marks_observe_return(Registers *registers)
{
    const Mark *mark = (const Mark *)registers->stack[0];
    if (mark->fails.values && holds((Entry){NULL, registers}, &mark->fails))
        cut_add_sign(DUMP__SIGN__FAILED);
    cut_here((Cut){mark->boundary | 1, mark->framework, NULL, (uint64_t)registers->rax});
}
