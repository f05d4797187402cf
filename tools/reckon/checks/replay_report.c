#include "tools/reckon/checks/replay_report.h"

#include "tools/reckon/common/query.h"

#include <stdio.h>

enum { ALL, BY_MODULE, BY_FUNCTION, LEVELS };

static const char *const levels[] = {"all", "by_module", "by_function"};

typedef struct {
    double tests[LEVELS], seconds[LEVELS], own_seconds;
} Sums;

static void add(Sums *sums, const json_t *commit)
{
    for (int level = 0; level < LEVELS; level++) {
        sums->tests[level] += json_number_at(json_object_get(commit, levels[level]), "tests");
        sums->seconds[level] += json_number_at(json_object_get(commit, levels[level]), "seconds");
    }
    sums->own_seconds +=
        json_number_at(commit, "selection_seconds") + json_number_at(commit, "analysis_seconds");
}

static void print_row(const char *name, const Sums *sums, const char *note)
{
    printf("%-9.9s", name);
    for (int level = 0; level < LEVELS; level++)
        printf(" %6.0f %8.2f s", sums->tests[level], sums->seconds[level]);
    printf(" %8.2f s  %.40s\n", sums->own_seconds, note);
}

void replay_print_head(void)
{
    printf("%-9s %17s %17s %17s %10s\n", "commit", "in full", "by module", "by function", "reckon");
}

void replay_print_commit(const json_t *commit)
{
    Sums sums = {0};
    add(&sums, commit);
    if (*json_text_at(commit, "problem"))
        printf("%-9.9s stepped over: %s\n", json_text_at(commit, "commit"), json_text_at(commit, "problem"));
    else
        print_row(json_text_at(commit, "commit"), &sums, json_text_at(commit, "subject"));
    for (size_t i = 0; i < json_array_size(json_object_get(commit, "misses")); i++)
        printf("          missed: %s\n",
               json_text_at(json_array_get(json_object_get(commit, "misses"), i), "id"));
}

size_t replay_print_end(json_t *commits, bool as_json)
{
    Sums sums = {0};
    size_t replayed = 0;
    size_t missed = 0;
    for (size_t i = 0; i < json_array_size(commits); i++) {
        add(&sums, json_array_get(commits, i));
        replayed += !*json_text_at(json_array_get(commits, i), "problem");
        const json_t *misses = json_object_get(json_array_get(commits, i), "misses");
        for (size_t j = 0; j < json_array_size(misses); j++)
            missed += g_str_equal(json_text_at(json_array_get(misses, j), "kind"), "unexplained");
    }
    double spent = sums.seconds[BY_FUNCTION] + sums.own_seconds;
    if (!as_json) {
        print_row("total", &sums, "");
        printf("With its own cost, reckon would have taken %.0f%% of the tests' time; skipping by module, "
               "%.0f%%. Misses: %zu.\n",
               100 * spent / MAX(sums.seconds[ALL], 1e-9),
               100 * sums.seconds[BY_MODULE] / MAX(sums.seconds[ALL], 1e-9), missed);
        return missed;
    }
    verb_print_json(json_pack("{sI sI sI sI sI sI sf sf sf sf sO}", "commits", (json_int_t)replayed,
                              "stepped_over", (json_int_t)(json_array_size(commits) - replayed), "missed",
                              (json_int_t)missed, "tests_run", (json_int_t)sums.tests[BY_FUNCTION],
                              "tests_by_module", (json_int_t)sums.tests[BY_MODULE], "tests_total",
                              (json_int_t)sums.tests[ALL], "seconds_run", sums.seconds[BY_FUNCTION],
                              "seconds_by_module", sums.seconds[BY_MODULE], "seconds_total", sums.seconds[ALL],
                              "own_seconds", sums.own_seconds, "per_commit", commits));
    return missed;
}
