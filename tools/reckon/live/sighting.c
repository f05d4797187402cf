#include "tools/reckon/live/sighting.h"

#include "lanes/splitting.h"

SkipSignal signal_of(const GPtrArray *facts)
{
    SkipSignal signal = SIGNAL_NONE;
    EACH_POINTER (const Fact, fact, facts) {
        if (fact->kind == FACT_START && !word_in(fact->name, "1 2 3 4"))
            return SIGNAL_NONE;
        signal = fact->kind == FACT_START ? (SkipSignal)(*fact->name - '0') : signal;
    }
    return signal;
}

static void add(Sighting *sighting, const char *name, SkipSignal signal, bool is_needed)
{
    const GPtrArray *traces = store_traces(sighting->store, name);
    is_needed |= traces->len && splitting_is_needed_by_others(sighting->store, traces->pdata[0]);
    sighting->test = g_intern_string(name);
    sighting->signal = signal;
    if (sighting->absence)
        sighting->absence = is_needed ? SHARE_OWN : share_of_test(sighting->share, name);
}

void sighting_add_traced(Sighting *sighting, const Trace *trace)
{
    g_autoptr(GPtrArray) facts = trace_facts(sighting->store, trace);
    add(sighting, trace->name, signal_of(facts), false);
}

void sighting_add_command(Sighting *sighting, const char *const *command, const char *directory)
{
    g_autofree char *key = runner_launch_key(directory, command);
    if (sighting->listed)
        EACH_POINTER (const ListedTest, test, lists_at(sighting->listed->by_launch, key))
            add(sighting, test->name, test->signal, listed_test_is_needed_by_others(test));
    RunnerCall call = {.arguments = sighting->namer_arguments};
    ListedTest *child =
        sighting->namer && !sighting->test ? sighting->namer->name_child(&call, command, directory) : NULL;
    if (!child)
        return;
    g_autofree char *name = runner_tidy_id(sighting->project, child->runner_name);
    /* Without its trace, there is no telling which twin it is. */
    add(sighting, name, child->signal, share_has_twin(sighting->share, name));
    listed_test_free(child);
}
