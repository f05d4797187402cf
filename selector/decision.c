#include "selector/decision.h"

static void reason_clear(gpointer reason)
{
    g_free(((Reason *)reason)->detail);
}

GArray *reasons_new(void)
{
    GArray *reasons = g_array_new(false, false, sizeof(Reason));
    g_array_set_clear_func(reasons, reason_clear);
    return reasons;
}

void decision_add(Decision *decision, const char *rule, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    decision_add_reason(decision, &(Reason){rule, detail, NULL});
}

void decision_add_reason(Decision *decision, const Reason *reason)
{
    EACH (const Reason, known, decision->reasons)
        if (g_str_equal(known->detail, reason->detail))
            return;
    Reason copy = {reason->rule, g_strdup(reason->detail), reason->fact};
    g_array_append_val(decision->reasons, copy);
}

bool decision_runs_case(const Decision *decision, const char *name)
{
    const Decision *own =
        decision->cases && !decision->reasons->len ? g_hash_table_lookup(decision->cases, name) : NULL;
    return decision_runs(own ? own : decision);
}

Decision *decision_new(void)
{
    Decision *decision = g_new0(Decision, 1);
    decision->reasons = reasons_new();
    return decision;
}

void decision_free(Decision *decision)
{
    g_array_unref(decision->reasons);
    g_clear_pointer(&decision->cases, g_hash_table_unref);
    g_free(decision->order);
    g_free(decision);
}

static void add_reasons(Decision *decision, const Decision *other, guint limit)
{
    EACH (const Reason, reason, other->reasons)
        if (decision->reasons->len < limit)
            decision_add_reason(decision, reason);
}

void decision_merge(Decision *decision, Decision *other)
{
    if (decision->running_cases && other->running_cases)
        decision_add(decision, "R3", "two suites need some of its cases");
    if (!decision->trace || (decision_runs(other) && !decision->running_cases)) {
        g_clear_pointer(&decision->cases, g_hash_table_unref);
        decision->trace = other->trace;
        decision->cases = g_steal_pointer(&other->cases);
        g_free(decision->order);
        decision->order = g_steal_pointer(&other->order);
        decision->running_cases = other->running_cases;
        decision->must_start = other->must_start;
    }
    add_reasons(decision, other, G_MAXUINT);
}

Decision *decision_summarise(const Decision *decision)
{
    enum { REASONS_FROM_CASES = 10 };
    Decision *summary = decision_new();
    add_reasons(summary, decision, G_MAXUINT);
    g_autoptr(GPtrArray) names = decision->running_cases && !decision->reasons->len
                                     ? table_sorted_keys(decision->cases)
                                     : g_ptr_array_new();
    EACH_POINTER (const char, name, names)
        add_reasons(summary, g_hash_table_lookup(decision->cases, name), REASONS_FROM_CASES);
    return summary;
}
