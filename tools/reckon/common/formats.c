#include "tools/reckon/common/formats.h"

#include "core/framework/framework.h"
#include "selector/suites.h"

#include <stdio.h>
#include <string.h>

/* CMake compiles a regular expression into 32 kB at most, and the kernel takes an argument of 128 kB. */
enum { EXPRESSION_LIMIT = 30000, ALTERNATIVE_SIZE = 8, ESCAPE_SIZE = 8, FILTER_LIMIT = 120000 };

/* A runner's name for tests, to whether any of those must run. */
static GHashTable *find_runner_names(const Selection *selection, const char *runner)
{
    GHashTable *names = table_new(NULL);
    for (guint i = 0; selection->suites && i < selection->suites->len; i++) {
        const KnownSuite *suite = selection->suites->pdata[i];
        if (!suite->listed || !g_str_equal(((const Run *)suite->runs->pdata[0])->runner, runner))
            continue;
        EACH_POINTER (const ListedTest, test, suite->listed) {
            const Decision *decision = g_hash_table_lookup(selection->decisions, test->name);
            bool runs = !decision || decision_runs(decision) || g_hash_table_lookup(names, test->runner_name);
            g_hash_table_insert(names, g_strdup(test->runner_name), GINT_TO_POINTER(runs));
        }
    }
    return names;
}

/* The names that run, or those that do not, in order. */
static GPtrArray *keep_names(GHashTable *names, bool runs)
{
    g_autoptr(GPtrArray) sorted = table_sorted_keys(names);
    GPtrArray *kept = g_ptr_array_new();
    EACH_POINTER (char, name, sorted)
        if (!g_hash_table_lookup(names, name) == !runs && !strchr(name, '\n'))
            g_ptr_array_add(kept, name);
    return kept;
}

/* What does not fit is not left out. */
static void print_expression(const GPtrArray *names)
{
    g_autoptr(GString) text = g_string_new("^(");
    size_t size = 0;
    EACH_POINTER (const char, name, names) {
        g_autoptr(GString) escaped = g_string_new(text->len > 2 ? "|" : "");
        size += ALTERNATIVE_SIZE + strlen(name);
        for (const char *at = name; *at; at++) {
            bool is_special = strchr("^$.[]()|?+*\\", *at);
            g_string_append_c(g_string_append(escaped, is_special ? "\\" : ""), *at);
            size += is_special ? ESCAPE_SIZE : 0;
        }
        if (size < EXPRESSION_LIMIT)
            g_string_append(text, escaped->str);
    }
    puts(text->len > 2 ? g_string_append(text, ")$")->str : "^$");
}

static bool is_split_by_googletest(const Selection *selection, const Trace *trace)
{
    g_autoptr(GPtrArray) facts = trace_facts(selection->store, trace);
    const Fact *program = facts_find_kind(facts, FACT_CASE_PROGRAM);
    return program && g_str_has_prefix(program->name, googletest_framework.name);
}

/* One filter serves every program, so a name is left out only if no program needs it. */
static void print_filter(const Selection *selection)
{
    g_autoptr(GHashTable) names = table_new(NULL);
    bool is_sure = true;
    EACH_ENTRY (test, const Decision, decision, selection->decisions) {
        is_sure &= decision->trace != NULL;
        if (!decision->trace || !is_split_by_googletest(selection, decision->trace))
            continue;
        EACH (const Scope, scope, decision->trace->scopes)
            if (scope_is_case(scope) && decision->reasons->len)
                g_hash_table_insert(names, g_strdup(scope->name), GINT_TO_POINTER(true));
        if (decision->cases)
            EACH_ENTRY (name, const Decision, of_case, decision->cases)
                g_hash_table_insert(
                    names, g_strdup(name),
                    GINT_TO_POINTER(decision_runs(of_case) || g_hash_table_lookup(names, name)));
    }
    g_autoptr(GPtrArray) skipped = keep_names(names, false);
    g_autoptr(GString) filter = g_string_new("*");
    EACH_POINTER (const char, name, skipped)
        if (is_sure && !strpbrk(name, ":*?-") && filter->len + strlen(name) < FILTER_LIMIT)
            g_string_append(g_string_append(filter, filter->len > 1 ? ":" : "-"), name);
    puts(filter->str);
}

void formats_print(const Selection *selection, const char *format)
{
    bool is_meson = g_str_equal(format, "meson");
    g_autoptr(GHashTable) names = find_runner_names(selection, is_meson ? "meson" : "ctest");
    g_autoptr(GPtrArray) kept = keep_names(names, is_meson);
    if (g_str_equal(format, "gtest"))
        print_filter(selection);
    else if (g_str_equal(format, "ctest"))
        print_expression(kept);
    else
        EACH_POINTER (const char, name, kept)
            puts(name);
}
