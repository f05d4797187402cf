#include "core/runner/shell.h"

bool shell_is_program(const char *name)
{
    return word_in(name, "sh dash bash rbash ash ksh ksh93 mksh zsh posh yash");
}

bool shell_is_interpreter(const char *name)
{
    g_autofree char *stem = g_strndup(name, strcspn(name, "0123456789.-"));
    return shell_is_program(name) || word_in(stem, "python pypy perl ruby lua luajit node nodejs tclsh expect "
                                                   "awk gawk mawk php guile fish csh tcsh");
}

static bool has_option(const char *argument, char letter)
{
    return argument[0] == '-' && argument[1] != '-' && strchr(argument, letter);
}

const char *shell_commands(const char *const *arguments)
{
    bool has_commands = false;
    for (const char *const *argument = arguments + (*arguments != NULL); *argument; argument++) {
        if (**argument != '-' && **argument != '+')
            return has_commands ? *argument : NULL;
        has_commands |= has_option(*argument, 'c');
        argument +=
            (has_option(*argument, 'o') || has_option(*argument, 'O')) && argument[1]; /* as in -o pipefail */
    }
    return NULL;
}

bool shell_may_stop_early(const char *const *arguments, const char *failed)
{
    const char *commands = shell_commands(arguments);
    if (!commands ||
        g_regex_match_simple("\\b(exit|break|set|if|while|until|return|source)\\b", commands, G_REGEX_RAW, 0))
        return true;
    const char *mention = strstr(commands, failed);
    if (strstr(mention ? mention : commands, "&&"))
        return true;
    for (const char *const *argument = arguments + 1; *argument != commands; argument++)
        if (has_option(*argument, 'e') && strpbrk(commands, ";\n"))
            return true;
    return false;
}

void shell_append_word(GString *text, const char *word)
{
    g_autofree char *quoted = !*word || strpbrk(word, " \t\n'\"") ? g_shell_quote(word) : NULL;
    g_string_append(g_string_append(text, text->len ? " " : ""), quoted ? quoted : word);
}
