#include "core/runner/make.h"

#include "core/base/project.h"
#include "core/runner/shell.h"

bool make_is_program(const char *name)
{
    return word_in(name, "make gmake remake bmake ninja ninja-build samu");
}

bool make_is_build_step(const char *const *arguments)
{
    for (size_t i = 0; i < 2 && arguments[i] && (!i || shell_is_program(path_base_name(*arguments))); i++) {
        if (word_in(path_base_name(arguments[i]), "libtool depcomp install-sh ylwrap config.status configure"))
            return !g_strv_contains(arguments, "--mode=execute") && !g_strv_contains(arguments, "execute");
    }
    if (!*arguments || !g_str_equal(path_base_name(*arguments), "cmake"))
        return false;
    /* It configures, or asks a program for its cases. Otherwise it builds, or runs a command or a script. */
    for (const char *const *argument = arguments; *argument; argument++)
        if (g_str_has_suffix(*argument, "AddTests.cmake"))
            return true;
    return !g_strv_contains(arguments, "--build") && !g_strv_contains(arguments, "--workflow") &&
           !g_strv_contains(arguments, "-E") && !g_strv_contains(arguments, "-P");
}

bool make_keeps_going(const char *const *arguments)
{
    bool keeps_going = false;
    for (const char *const *argument = arguments + (*arguments != NULL); *argument; argument++) {
        /* The letters of a cluster end at the first option that takes a value. */
        size_t letters = **argument == '-' ? strcspn(*argument + 1, "-CEfIjloOW") : 0;
        keeps_going |= word_in(*argument, "--keep-going --ignore-errors") ||
                       (letters && strcspn(*argument + 1, "ki") < letters);
    }
    return keeps_going;
}

void make_append_goals(GString *text, const char *const *arguments)
{
    for (const char *const *argument = arguments + (*arguments != NULL); *argument; argument++) {
        bool says_where = g_str_has_prefix(*argument, "-C") || g_str_has_prefix(*argument, "-f") ||
                          g_str_has_prefix(*argument, "--directory") || g_str_has_prefix(*argument, "--file");
        bool is_job_count = !(*argument)[strspn(*argument, "0123456789.")];
        /* A value may be a secret, and may come from the environment. */
        size_t name_length = strcspn(*argument, "=");
        if (**argument != '-' && (*argument)[name_length])
            g_string_append_printf(text, " %.*s=#%04x", (int)name_length, *argument,
                                   g_str_hash(*argument) & 0xffff);
        else if (says_where || (**argument != '-' && !is_job_count))
            g_string_append_printf(text, " %s", *argument);
    }
}

bool make_is_makefile(const char *path)
{
    return word_in(path_base_name(path), "Makefile makefile GNUmakefile") ||
           path_has_extension(path, ".mk .mak .make");
}

bool make_is_depfile(const char *path)
{
    return path_has_extension(path, ".d .dep .Po .Plo") ||
           word_in(path_base_name(path), "depend.make compiler_depend.make .depend .ninja_deps .ninja_log");
}
