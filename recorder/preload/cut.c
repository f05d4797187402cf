#include "recorder/preload/cut.h"

#include "recorder/preload/company.h"
#include "recorder/preload/event.h"
#include "recorder/preload/files.h"
#include "recorder/preload/leftovers.h"
#include "recorder/preload/modules.h"
#include "recorder/preload/run.h"
#include "recorder/preload/system.h"

enum { YIELD_LIMIT = 1 << 22 };

static Notes notes;
static unsigned pending_signs, open_cases;
static long cutter; /* the thread that is cutting, or 0 */
static bool is_stopped;

void cut_add_sign(Dump__Sign sign)
{
    __atomic_fetch_or(&pending_signs, sign, __ATOMIC_RELAXED);
}

unsigned cut_take_signs(void)
{
    return __atomic_exchange_n(&pending_signs, 0, __ATOMIC_RELAXED);
}

bool cut_has_begun(void)
{
    return notes.text.bytes;
}

bool cut_is_in_case(void)
{
    return open_cases;
}

void cut_stop(void)
{
    is_stopped = true;
}

/* Cuts must not overlap. A signal handler may have interrupted one, or jumped out of it, so the wait is
 * bounded. */
static bool take_turn(long thread)
{
    for (long tries = 0, holder = 0; holder != thread && tries < YIELD_LIMIT; tries++) {
        holder = 0;
        if (__atomic_compare_exchange_n(&cutter, &holder, thread, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
            return true;
        SYS(SYS_sched_yield);
    }
    return false;
}

static void take_notes(long thread)
{
    if (!notes.text.bytes)
        text_init(&notes.text);
    text_cut(&notes.text, 0);
    notes.signs = cut_take_signs();
    company_note(&notes, thread);
    EACH_PROBED_MODULE (module) {
        patch_take_hits(&module->patches, &notes, module->dynamic ? company_is_absent : NULL);
        if (module->dynamic)
            leftovers_note_globals(&notes, module);
    }
    leftovers_note_process(&notes);
}

void cut_here(Cut cut)
{
    if (is_stopped)
        return;
    long thread = SYS(SYS_gettid);
    if ((uint64_t)thread != run.pid && (uint64_t)SYS(SYS_getpid) != run.pid)
        return;
    Event event = {.kind = DUMP__KIND__CUT,
                   .number = cut.boundary,
                   .detail = DUMP__SIGN__UNSURE,
                   .name = cut.name,
                   .address = cut.address,
                   .thread = (unsigned)thread,
                   .framework = cut.framework};
    is_stopped = !take_turn(thread);
    if (!is_stopped) {
        take_notes(thread);
        event.detail = notes.signs;
        event.notes = &notes.text;
        open_cases += cut.boundary == DUMP__BOUNDARY__CASE_BEGINS;
        open_cases -= cut.boundary == DUMP__BOUNDARY__CASE_ENDS && open_cases;
    }
    event_write(&event);
    if (notes.text.broken)
        event_blind(DUMP__CAUSE__DAMAGED_DUMP, NULL);
    files_forget();
    __atomic_store_n(&cutter, 0, __ATOMIC_RELEASE);
}
