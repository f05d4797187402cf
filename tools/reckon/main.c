/* reckon. Started under the name analyze or select, it is that verb. */
#include <errno.h>
#include <locale.h>
#include <malloc.h>
#include <stdio.h>

#include "tools/reckon/common/verb.h"

#define VERSION "0.1.0"

static const Verb *const verbs[] = {&verb_run,      &verb_record,  &verb_analyze, &verb_select, &verb_explain,
                                    &verb_affected, &verb_status,  &verb_doctor,  &verb_merge,  &verb_gc,
                                    &verb_mutate,   &verb_census,  &verb_audit,   &verb_gate,   &verb_replay,
                                    &verb_ingest,   &verb_publish, &verb_plan,    &verb_dials,  &verb_coverage,
                                    &verb_escapes,  &verb_report};

static const Verb *verb_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
        if (g_str_equal(verbs[i]->name, name))
            return verbs[i];
    return NULL;
}

static void print_help(FILE *stream)
{
    fputs("usage: reckon VERB [OPTION...]\n\nRuns only the tests that a change can affect.\n\n", stream);
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
        fprintf(stream, "  %-8s %.*s\n", verbs[i]->name, (int)strcspn(verbs[i]->summary, "\n"),
                verbs[i]->summary);
    fputs("\nEvery verb has --help.\n", stream);
}

static int run(int count, char **arguments)
{
    const Verb *verb = count ? verb_named(path_base_name(arguments[0])) : NULL;
    if (verb)
        return verb->run(count, arguments);
    verb = count > 1 ? verb_named(arguments[1]) : NULL;
    if (verb)
        return verb->run(count - 1, arguments + 1);
    if (count == 2 && g_str_equal(arguments[1], "--version"))
        return puts("reckon " VERSION) < 0;
    bool wants_help = count == 2 && word_in(arguments[1], "--help -h help");
    if (count > 1 && !wants_help)
        verb_say("there is no verb \"%s\"", arguments[1]);
    print_help(wants_help ? stdout : stderr);
    return wants_help ? EXIT_SUCCESS : EXIT_BAD_USAGE;
}

int main(int count, char **arguments)
{
    setlocale(LC_CTYPE, "C.UTF-8"); /* for GLib's help text; nothing else depends on the locale */
    /* Large arrays come and go, and the kernel would clear their pages each time. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 256 << 20);
    int status = run(count, arguments);
    /* A list that was cut short must not pass for a complete one. */
    if (fflush(stdout) || ferror(stdout)) {
        verb_say("cannot write the output: %s", g_strerror(errno));
        return status ? status : EXIT_FAILURE;
    }
    return status;
}
