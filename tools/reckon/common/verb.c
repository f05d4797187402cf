#include "tools/reckon/common/verb.h"

#include <stdio.h>
#include <unistd.h>

void verb_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fflush(stdout);
    fprintf(stderr, "reckon: %s\n", text);
}

void verb_progress(const char *format, ...)
{
    if (!isatty(STDERR_FILENO))
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fflush(stdout);
    fprintf(stderr, "\r%-79.79s\r", text);
}

int verb_fail(const GError *error)
{
    verb_say("%s", error->message);
    return g_error_matches(error, RECKON_ERROR, ERROR_USAGE) ? EXIT_BAD_USAGE : EXIT_FAILURE;
}

const char *plural(guint count)
{
    return count == 1 ? "" : "s";
}

char *verb_library_path(const char *name)
{
    g_autofree char *program = path_resolve("/proc/self/exe", "/");
    g_autofree char *path = g_build_filename(program, "..", "..", "lib", name, NULL);
    return g_canonicalize_filename(path, "/");
}

Project *verb_start(const Verb *verb, const GOptionEntry *options, int *count, char ***arguments, int least,
                    int most)
{
    g_autofree char *root = NULL;
    g_autofree char *store = NULL;
    g_autofree char *config = NULL;
    const GOptionEntry places[] = {
        {"root", 0, 0, G_OPTION_ARG_FILENAME, &root, "The project's root (or REC_ROOT)", "DIR"},
        {"store", 0, 0, G_OPTION_ARG_FILENAME, &store,
         "The store (or REC_STORE); .reckon/store.db in the root by default", "FILE"},
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &config, "The settings; reckon.ini in the root by default",
         "FILE"},
        {0}};
    g_autofree char *program = g_strconcat("reckon ", verb->name, NULL);
    g_set_prgname(program);
    g_autoptr(GOptionContext) context = g_option_context_new(verb->operands);
    g_option_context_set_summary(context, verb->summary);
    g_option_context_set_strict_posix(context, g_str_has_prefix(verb->operands, "-- "));
    if (options)
        g_option_context_add_main_entries(context, options, NULL);
    g_option_context_add_main_entries(context, places, NULL);

    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, count, arguments, &error)) {
        verb_say("%s; see %s --help", error->message, program);
        return NULL;
    }
    if (*count > 1 && g_str_equal((*arguments)[1], "--")) {
        ++*arguments;
        --*count;
    }
    (*arguments)[*count] = NULL;
    if (*count - 1 < least || *count - 1 > most) {
        verb_say("usage: %s [OPTION...] %s", program, verb->operands);
        return NULL;
    }
    Project *project = project_open(root, store, config, &error);
    if (!project)
        verb_say("%s", error->message);
    return project;
}

void verb_print_json(json_t *document)
{
    json_dumpf(document, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    putchar('\n');
    json_decref(document);
}

bool budget_parse(const char *text, double *seconds, GError **error)
{
    char *rest = NULL;
    *seconds = g_ascii_strtod(text, &rest);
    *seconds = *rest ? (double)duration_parse(text) : *seconds;
    return (*seconds > 0 && *seconds < INT32_MAX) ||
           error_set(error, ERROR_USAGE, "--budget is \"%s\"; write seconds above 0, or a time such as 5m",
                     text);
}

Selection *verb_select_from_store(Project *project, GError **error)
{
    g_autoptr(Selection) selection = selection_make(project, &(SelectOptions){0});
    if (!selection->store)
        error_set(error, ERROR_FAILED, "%s", (const char *)selection->doubts->pdata[0]);
    return selection->store ? g_steal_pointer(&selection) : NULL;
}
