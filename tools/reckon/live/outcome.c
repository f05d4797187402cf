#include "tools/reckon/live/outcome.h"

#include "tools/reckon/common/query.h"

#include <string.h>

static void add_failure(Evidence *row, const char *test, const char *name, bool was_chosen)
{
    row->failures++;
    if (!was_chosen)
        g_ptr_array_add(row->misses, name ? g_strconcat(test, CASE_SEPARATOR, name, NULL) : g_strdup(test));
}

static void add_failures(Evidence *row, const TestResult *result, const Decision *decision)
{
    g_auto(GStrv) cases = g_strsplit(result->failed_cases, "\n", -1);
    for (char **name = cases; *name; name++)
        add_failure(row, result->name, *name, decision_runs_case(decision, *name));
    if (!*cases)
        add_failure(row, result->name, NULL, decision_runs(decision));
}

/* The time of the cases that need not run: as they took now or, if they did not run, the last time. */
static double seconds_of_spared(Outcome *outcome, const TestResult *result, const Decision *decision,
                                double *not_spent)
{
    double seconds = 0;
    EACH_ENTRY (name, const Decision, of_case, decision->cases) {
        const double *now = result->case_seconds ? g_hash_table_lookup(result->case_seconds, name) : NULL;
        bool was_skipped = result->skip && !now;
        if (decision_runs(of_case) || !of_case->scope || (outcome->row.is_enforced && !was_skipped))
            continue;
        outcome->skipped_cases++;
        seconds += now ? *now : of_case->scope->seconds;
        *not_spent += was_skipped ? of_case->scope->seconds : 0;
    }
    return seconds;
}

static void count_rules(Evidence *row, const Decision *decision)
{
    g_autoptr(Decision) summary = decision_summarise(decision);
    unsigned counted = 0;
    EACH (const Reason, reason, summary->reasons) {
        int rule = reason->rule[1] - '1';
        row->rules[rule] += !(counted >> rule & 1);
        counted |= 1U << rule;
    }
}

static bool is_untraced_child(Dump__Cause cause)
{
    return cause >= DUMP__CAUSE__STATIC_PROGRAM && cause <= DUMP__CAUSE__GO_PROGRAM;
}

static void add_test(Outcome *outcome, Decider *decider, const TestResult *result)
{
    Evidence *row = &outcome->row;
    const Choice *choice = decider_choice(decider, result);
    const Decision *decision = choice->decision;
    g_hash_table_insert(outcome->decisions, g_strdup(result->name), choice->decision);
    bool is_skipped = row->is_enforced ? result->was_skipped : !decision_runs(decision);
    double whole = result->was_skipped ? decider_last_seconds(decider, result->name) : result->seconds;
    double spared = whole;
    if (!is_skipped)
        spared = decision->cases && !decision->reasons->len
                     ? seconds_of_spared(outcome, result, decision, &whole)
                     : 0;
    spared = MIN(spared, whole); /* cases may overlap */
    outcome->skipped_tests += is_skipped;
    outcome->saved_seconds += spared;
    row->all.tests++;
    row->all.seconds += whole;
    row->by_function.tests += !is_skipped;
    row->by_function.seconds += whole - spared;
    row->by_module.tests += choice->runs_by_module || !is_skipped;
    row->by_module.seconds += choice->runs_by_module || !is_skipped ? whole : 0;
    row->by_function_share +=
        is_skipped ? 0
        : decision->reasons->len || !decision->cases
            ? 1
            : (double)decision->running_cases / MAX(g_hash_table_size(decision->cases), 1);
    row->complete += !result->cause;
    row->held_by_child += !is_skipped && is_untraced_child(result->cause) && decision->reasons->len == 1;
    count_rules(row, decision);
    if (result->verdict == VERDICT_FAILED)
        add_failures(row, result, decision);
}

void outcome_find(Outcome *outcome, Decider *decider, const GArray *results)
{
    outcome->decisions = table_new(NULL);
    EACH (const TestResult, result, results)
        if (!result->skip || !result->skip->absence)
            add_test(outcome, decider, result);
        else
            outcome->absent_tests++;
}

void outcome_clear(Outcome *outcome)
{
    evidence_clear(&outcome->row);
    g_clear_pointer(&outcome->decisions, g_hash_table_unref);
}

static void say_reasons(const Outcome *outcome)
{
    enum { SHOWN = 3, LONGEST = 90 };
    g_autoptr(GHashTable) counts = table_new(NULL);
    EACH_ENTRY (name, const Decision, decision, outcome->decisions) {
        g_autoptr(Decision) summary = decision_summarise(decision);
        const char *detail = summary->reasons->len ? g_array_index(summary->reasons, Reason, 0).detail : NULL;
        /* Without the program's name, tests that link the same function have one reason. */
        const char *in = detail && g_str_has_prefix(detail, "function ") ? g_strrstr(detail, " in ") : NULL;
        char *key =
            in ? g_strdup_printf("%.*s has changed", (int)MIN(in - detail, LONGEST), detail) : g_strdup(detail);
        if (key)
            g_hash_table_replace(counts, key,
                                 GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(counts, key)) + 1));
    }
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GPtrArray) reasons = table_sorted_keys(counts);
    for (int i = 0; i < SHOWN && reasons->len; i++) {
        guint best = 0;
        EACH_POINTER (const char, reason, reasons)
            best = g_hash_table_lookup(counts, reason) > g_hash_table_lookup(counts, reasons->pdata[best])
                       ? reason_index
                       : best;
        const char *reason = g_ptr_array_remove_index(reasons, best);
        g_string_append_printf(line, "%s%s (%u)", i ? "; " : "", reason,
                               GPOINTER_TO_UINT(g_hash_table_lookup(counts, reason)));
    }
    if (line->len)
        verb_say("why: %s%s", line->str, reasons->len ? "; and more" : "");
}

void outcome_say(const Outcome *outcome)
{
    const Evidence *row = &outcome->row;
    guint count = row->all.tests;
    if (outcome->absent_tests)
        verb_say("this lane has %u of %u tests", count, count + outcome->absent_tests);
    if (!count && outcome->absent_tests)
        return;
    if (!count) {
        verb_say(
            "%s: the command started no test that reckon knows as one; docs/runners/make.md says what counts",
            evidence_mode(row));
        return;
    }
    if (outcome->is_first) {
        verb_say("%s: ran %u of %u test%s, and recorded them in a new store; from the next run on, %s what no "
                 "change affects",
                 evidence_mode(row), count, count, plural(count),
                 row->is_enforced ? "it skips" : "--mode live skips");
        return;
    }
    g_autofree char *cases = outcome->skipped_cases
                                 ? g_strdup_printf(" and %u case%s of the others", outcome->skipped_cases,
                                                   plural(outcome->skipped_cases))
                                 : g_strdup("");
    if (row->is_enforced)
        verb_say("live: ran %u of %u test%s; skipped %u%s, which saved %.2f s of %.2f s",
                 count - outcome->skipped_tests, count, plural(count), outcome->skipped_tests, cases,
                 outcome->saved_seconds, row->all.seconds);
    else
        verb_say("%s: ran all %u test%s; a live run would skip %u%s, and save %.2f s of %.2f s; %s",
                 evidence_mode(row), count, plural(count), outcome->skipped_tests, cases,
                 outcome->saved_seconds, row->all.seconds, evidence_verdict(row));
    say_reasons(outcome);
    if (row->flaky_misses->len)
        verb_say("%u flaky test%s would have been skipped, and failed: %s", row->flaky_misses->len,
                 plural(row->flaky_misses->len), (const char *)row->flaky_misses->pdata[0]);
    if (row->misses->len)

        verb_say("%u would have been skipped, and failed: %s%s. Unless flaky, that is a fault in reckon",
                 row->misses->len, (const char *)row->misses->pdata[0],
                 row->misses->len > 1 ? " and more" : "");
}

static json_t *json_amount(Amount amount)
{
    return json_pack("{si sf}", "tests", amount.tests, "seconds", amount.seconds);
}

json_t *outcome_json(const Outcome *outcome)
{
    const Evidence *row = &outcome->row;
    json_t *document = query_decisions(outcome->decisions, *row->ladder);
    json_t *misses = json_array();
    EACH_POINTER (const char, id, row->misses)
        json_array_append_new(misses, json_pack("{so ss}", "id", json_text(id), "kind", "unexplained"));
    EACH_POINTER (const char, id, row->flaky_misses)
        json_array_append_new(misses, json_pack("{so ss}", "id", json_text(id), "kind", "flaky"));
    json_object_update_new(
        document,
        json_pack("{ss ss so so so sf sf sf si so so}", "mode", evidence_mode(row), "verdict",
                  evidence_verdict(row), "all", json_amount(row->all), "by_function",
                  json_amount(row->by_function), "by_module", json_amount(row->by_module), "saved_seconds",
                  outcome->saved_seconds, "selection_seconds", row->selection_seconds, "analysis_seconds",
                  row->analysis_seconds, "failures", row->failures, "recall",
                  evidence_has_recall(row) ? json_real(evidence_recall(row)) : json_null(), "misses", misses));
    return document;
}
