#include "tools/reckon/live/case_skips.h"

#include "schemas/dump_format.h"
#include "selector/roster.h"

Skip *skip_new(const char *test, const Trace *trace, ResultKind absence)
{
    Skip *skip = g_new(Skip, 1);
    *skip = (Skip){g_intern_string(test),
                   trace ? trace->run->key : NULL,
                   trace ? trace->run->suite : NULL,
                   absence,
                   NULL,
                   g_ptr_array_new(),
                   scopes_new(),
                   NULL,
                   false};
    return skip;
}

void skip_free(Skip *skip)
{
    g_clear_pointer(&skip->cases, g_ptr_array_unref);
    g_ptr_array_unref(skip->proven);
    g_array_unref(skip->stand_ins);
    g_free(skip->order);
    g_free(skip);
}

void case_skips_free(CaseSkips *skips)
{
    g_clear_pointer(&skips->skip, skip_free);
    g_array_unref(skips->results);
    g_free(skips);
}

/* The names of today's cases. A program that does not list them has at least those that it had. */
static GPtrArray *find_names(const Rules *rules, const Decision *decision, GHashTable *known)
{
    if (!decision->reasons->len)
        return table_sorted_keys(decision->cases);
    g_autoptr(GPtrArray) facts = trace_facts(rules->store, decision->trace);
    const Fact *program = facts_find_kind(facts, FACT_CASE_PROGRAM);
    const GPtrArray *listed = program ? roster_ask(rules, program) : NULL;
    GPtrArray *names = listed && listed->len ? g_ptr_array_new() : table_sorted_keys(known);
    if (listed)
        g_ptr_array_extend(names, (GPtrArray *)listed, NULL, NULL);
    return names;
}

static bool is_affected(const Decision *decision, const char *name)
{
    return decision->reasons->len || decision_runs(g_hash_table_lookup(decision->cases, name));
}

static bool is_wanted(const DeciderOptions *options, const Decision *decision, const char *name)
{
    const char *test = decision->trace->name;
    if (!options->share)
        return is_affected(decision, name) != (options->skipping == SKIP_CHOSEN);
    g_autofree char *id = g_strconcat(test, CASE_SEPARATOR, name, NULL);
    return share_of_case(options->share, test, name) == SHARE_OWN &&
           (!options->skipping || is_affected(decision, name) || share_repeats(options->share, id));
}

/* Whatever the plan says, a case never runs without those that it depends on. */
static void add_parents(const GArray *scopes, GHashTable *known, GHashTable *running)
{
    g_autoptr(GArray) indexes = g_array_new(false, false, sizeof(uint32_t));
    EACH_ENTRY (name, void, unused, running)
        if (g_hash_table_contains(known, name))
            g_array_append_val(indexes, (uint32_t){GPOINTER_TO_UINT(g_hash_table_lookup(known, name)) - 1});
    for (uint32_t i = 0; g_hash_table_size(running) && i < scopes->len; i++)
        if (scope_at(scopes, i)->kind == SCOPE_END)
            g_array_append_val(indexes, i);
    scopes_add_inherited(scopes, indexes);
    EACH (const uint32_t, index, indexes)
        if (scope_is_case(scope_at(scopes, *index)))
            set_add(running, scope_at(scopes, *index)->name);
}

static void add_skipped(CaseSkips *skips, Decision *decision, const char *name, const Scope *scope)
{
    Skip *skip = skips->skip;
    SkippedCase skipped = {XXH64(name, strlen(name), 0), scope ? scope->result : 0};
    g_array_append_val(skips->results, skipped);
    g_ptr_array_add(skip->cases, g_strdup(name));
    if (!is_affected(decision, name)) {
        g_ptr_array_add(skip->proven, skip->cases->pdata[skip->cases->len - 1]);
        return;
    }
    Scope stand_in = {SCOPE_UNTRACED_CASE,
                      g_strdup(name),
                      g_bytes_new(NULL, 0),
                      g_array_new(false, false, sizeof(uint32_t)),
                      .seconds = scope ? scope->seconds : 0,
                      .result = skipped.result};
    g_array_append_val(skip->stand_ins, stand_in);
    skips->has_others = true;
}

CaseSkips *case_skips_find(const Rules *rules, const DeciderOptions *options, Decision *decision)
{
    const Trace *trace = decision->trace;
    CaseSkips *skips = g_new(CaseSkips, 1);
    *skips = (CaseSkips){skip_new(trace->name, trace, SHARE_OWN),
                         g_array_new(false, false, sizeof(SkippedCase)), 0, false};
    skips->skip->cases = g_ptr_array_new_with_free_func(g_free);
    skips->skip->order = g_strdup(decision->order);
    g_autoptr(GHashTable) known = scopes_index_cases(trace->scopes);
    g_autoptr(GPtrArray) names = find_names(rules, decision, known);
    g_autoptr(GHashTable) running = table_new(NULL);
    EACH_POINTER (const char, name, names)
        if (is_wanted(options, decision, name))
            set_add(running, name);
    if (options->share)
        add_parents(trace->scopes, known, running);
    skips->running = g_hash_table_size(running);
    EACH_POINTER (const char, name, names) {
        guint index = GPOINTER_TO_UINT(g_hash_table_lookup(known, name));
        if (set_add(running, name))
            add_skipped(skips, decision, name, index ? scope_at(trace->scopes, index - 1) : NULL);
    }
    g_array_sort(skips->results, compare_leading_numbers);
    skips->skip->runs_no_case = !skips->running && !skips->has_others;
    for (guint i = 0; options->share && !decision->reasons->len && i < skips->skip->stand_ins->len; i++) {
        Decision *of_case = g_hash_table_lookup(decision->cases, scope_at(skips->skip->stand_ins, i)->name);
        g_array_unref(of_case->reasons);
        of_case->reasons = reasons_new();
        decision->running_cases--;
    }
    return skips;
}
