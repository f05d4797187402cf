/*
 * The variables that a test depends on. Their versions are those that the recording started with: what the
 * runner made of them is part of the launch, which the runner's own files decide.
 */
#include "analyzer/analysis.h"
#include "core/runner/shell.h"

static void check_secret(Analysis *analysis, FoundTest *test, const char *name)
{
    if (GPOINTER_TO_SIZE(g_hash_table_lookup(analysis->world->environment, name)) == VARIABLE_SECRET &&
        world_variable_counts(analysis->world, name))
        test_set_incomplete(analysis, test, DUMP__CAUSE__SECRET_VARIABLE, name);
}

static void add_variable(Analysis *analysis, FoundTest *test, const char *name)
{
    if (!*name || *name == '/' || !world_variable_counts(analysis->world, name))
        return;
    check_secret(analysis, test, name);
    analysis_add(analysis, test, FACT_VARIABLE, name, "");
}

static void add_variables(Analysis *analysis, FoundTest *test, const char *const *names)
{
    for (; *names; names++)
        add_variable(analysis, test, *names);
}

void variables_add_all(Analysis *analysis, FoundTest *test)
{
    analysis_add(analysis, test, FACT_ENVIRONMENT, "", "");
    EACH_ENTRY (name, void, unused, analysis->world->environment)
        check_secret(analysis, test, name);
}

/* In a shell's commands, the names after a dollar sign. In another language's, any name in capitals. */
static void add_named_in(Analysis *analysis, FoundTest *test, const char *text, bool is_shell)
{
    static const char name_letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789abcdefghijklmnopqrstuvwxyz";
    for (const char *at = text; *at;) {
        size_t length = strspn(at, name_letters);
        g_autofree char *word = g_strndup(at, length);
        bool is_expanded = at > text && (at[-1] == '$' || at[-1] == '{');
        bool is_capitals = length > 1 && !strpbrk(word, strchr(name_letters, 'a'));
        if (length && !g_ascii_isdigit(*word) && (is_expanded || (!is_shell && is_capitals)))
            add_variable(analysis, test, word);
        at += MAX(length, 1);
    }
}

static void add_interpreter(Analysis *analysis, FoundTest *test, const Process *process)
{
    bool is_shell = shell_is_program(process_executable_name(process));
    add_variables(analysis, test, (const char *const[]){"PATH", "BASH_ENV", NULL});
    for (GStrv argument = process->arguments; *argument; argument++)
        if (argument > process->arguments && argument[-1][0] == '-')
            add_named_in(analysis, test, *argument, is_shell);
}

/* These tools walk the environment for a script. */
static void add_printed(Analysis *analysis, FoundTest *test, const Process *process)
{
    const char *name = process_name(process);
    bool has_operands = false;
    for (GStrv argument = process->arguments + (*process->arguments != NULL); *argument; argument++) {
        has_operands |= **argument != '-';
        if (g_str_equal(name, "printenv") && **argument != '-')
            add_variable(analysis, test, *argument);
    }
    if ((g_str_equal(name, "printenv") && !has_operands) ||
        (g_str_equal(name, "env") && !process->children->len))
        variables_add_all(analysis, test);
}

static void check_mentioned_secrets(Analysis *analysis, FoundTest *test, GPtrArray *facts)
{
    facts_sort(facts);
    EACH_POINTER (const Fact, fact, facts) {
        if (fact->kind != FACT_MENTIONED)
            continue;
        GHashTable *words = world_words(analysis->world, fact->subject);
        EACH_ENTRY (name, void, unused, analysis->world->environment)
            if (g_hash_table_contains(words, name))
                check_secret(analysis, test, name);
    }
}

void variables_add_facts(Analysis *analysis, FoundTest *test)
{
    /* The loader, malloc and the sanitizers read these without getenv(). */
    add_variables(analysis, test,
                  (const char *const[]){"LD_LIBRARY_PATH", "LD_BIND_NOW", "LD_AUDIT", "GLIBC_TUNABLES",
                                        "MALLOC_CHECK_", "ASAN_OPTIONS", "LSAN_OPTIONS", "MSAN_OPTIONS",
                                        "TSAN_OPTIONS", "UBSAN_OPTIONS", NULL});
    g_autoptr(GPtrArray) processes = test_processes(test);
    EACH_POINTER (const Process, process, processes) {
        EACH_POINTER (const Event, event, process->events) {
            if (event->kind != DUMP__KIND__VARIABLE)
                continue;
            test_aim(test, process, event->time);
            add_variable(analysis, test, event->name);
        }
        test_aim(test, process, 0);
        if (process_is_interpreter(process))
            add_interpreter(analysis, test, process);
        add_printed(analysis, test, process);
        for (GStrv argument = process->arguments; *argument; argument++)
            if (strstr(*argument, SECRET_MARK))
                test_set_incomplete(analysis, test, DUMP__CAUSE__SECRET_VARIABLE, "one is in its command line");
    }
    g_autoptr(GPtrArray) lists = test_fact_lists(test);
    EACH_POINTER (GPtrArray, facts, lists)
        check_mentioned_secrets(analysis, test, facts);
}
