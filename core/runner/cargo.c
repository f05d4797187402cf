/* cargo test. It starts one program for each target, and rustdoc for the examples in the documentation. */
#include "core/base/text_file.h"
#include "core/runner/runner.h"

#include <string.h>

enum { HASH_LENGTH = 16 };

static bool is_program(const char *name, const char *const *arguments)
{
    return g_str_equal(name, "cargo") &&
           (g_strv_contains(arguments, "test") || g_strv_contains(arguments, "t"));
}

static bool defines_tests(const char *path)
{
    return word_in(path_base_name(path), "Cargo.toml Cargo.lock rust-toolchain.toml") ||
           strstr(path, "/.cargo/config");
}

static bool stops_at_failure(const char *const *arguments)
{
    return !g_strv_contains(arguments, "--no-fail-fast");
}

/* The name of the target that a path is the test program of, or NULL. The caller frees it. */
static char *target_of(const char *path)
{
    const char *name = path_base_name(path);
    const char *dash = strrchr(name, '-');
    bool has_hash = dash && strspn(dash + 1, "0123456789abcdef") == HASH_LENGTH && !dash[HASH_LENGTH + 1];
    return has_hash && (strstr(path, "/deps/") || strstr(path, "/examples/"))
               ? g_strndup(name, (gsize)(dash - name))
               : NULL;
}

/* The target's first source, by the depfile beside its program. */
static char *source_of(const char *program)
{
    g_autofree char *path = g_strconcat(program, ".d", NULL);
    g_autofree char *rules = text_file_load(path);
    const char *sources = rules ? strstr(rules, ": ") : NULL;
    return sources ? g_strndup(sources + 2, strcspn(sources + 2, " \n")) : NULL;
}

static char *name_of_doc_tests(const char *const *arguments)
{
    for (const char *const *argument = arguments; *argument && g_strv_contains(arguments, "--test"); argument++)
        if (g_str_equal(*argument, "--crate-name") && argument[1])
            return g_strconcat(argument[1], " (doc)", NULL);
    return NULL;
}

/* A runner from cargo's configuration may come before the program. */
static ListedTest *name_child(const RunnerCall *call, const char *const *arguments, const char *directory)
{
    (void)call;
    const char *tool = *arguments ? path_base_name(*arguments) : "";
    g_autofree char *name = g_str_equal(tool, "rustdoc") ? name_of_doc_tests(arguments) : NULL;
    const char *const *program = arguments;
    for (; !name && !g_strv_contains(arguments, "--crate-name") && *program; program += !name)
        name = target_of(*program);
    if (!name)
        return NULL;
    ListedTest *test = listed_test_new(name, g_strdupv((GStrv)arguments), directory);
    test->qualifier = source_of(*program);
    test->signal = SIGNAL_EXIT_0;
    for (const char *const *argument = arguments; *argument; argument++)
        test->definition =
            digest_mix_text(test->definition, argument == program || strchr(*argument, '/') ? "" : *argument);
    return test;
}

const Runner cargo_runner = {"cargo", is_program, defines_tests, .name_child = name_child,
                             .stops_at_failure = stops_at_failure};
