#include "core/framework/listing.h"

#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 30 };

/* Some frameworks list on standard error. */
static void prepare_child(gpointer unused)
{
    (void)unused;
    dup2(STDOUT_FILENO, STDERR_FILENO);
    alarm(PATIENCE_SECONDS);
}

GPtrArray *listing_ask(const Framework *framework, const char *program, const char *folder,
                       const char *const *arguments)
{
    g_autoptr(GPtrArray) command = g_ptr_array_new();
    g_ptr_array_add(command, (gpointer)program);
    for (Patterns argument = framework->list_arguments; argument && *argument; argument++)
        g_ptr_array_add(command, (gpointer)*argument);
    guint first_filter = command->len;
    for (; *arguments; arguments++)
        if (symbol_matches_any(*arguments, framework->filters))
            g_ptr_array_add(command, (gpointer)*arguments);
    g_ptr_array_add(command, NULL);
    /* With these, even a listing would overwrite the user's report. */
    g_auto(GStrv) environment =
        g_environ_unsetenv(g_environ_unsetenv(g_get_environ(), "GTEST_OUTPUT"), "XML_OUTPUT_FILE");
    g_autofree char *output = NULL;
    int status = 0;
    /* The status says little: Catch2 2 exits with the number of cases. */
    if (!framework->read_list ||
        !g_spawn_sync(folder, (GStrv)command->pdata, environment, G_SPAWN_DEFAULT, prepare_child, NULL, &output,
                      NULL, &status, NULL) ||
        !WIFEXITED(status))
        return NULL;
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    framework->read_list(lines, (const char *const *)command->pdata + first_filter, names);
    return names->len ? g_steal_pointer(&names) : NULL;
}
