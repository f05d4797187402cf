#include "core/base/git.h"

char *git_text(const char *folder, const char *const *arguments, GError **error)
{
    g_autoptr(GPtrArray) command = g_ptr_array_new();
    g_ptr_array_add(command, "git");
    for (; *arguments; arguments++)
        g_ptr_array_add(command, (gpointer)*arguments);
    g_ptr_array_add(command, NULL);
    g_autoptr(GBytes) output = command_output(folder, (const char *const *)command->pdata, error);
    if (!output)
        return NULL;
    return g_strchomp(g_strdup(g_bytes_get_size(output) ? g_bytes_get_data(output, NULL) : ""));
}

char *git_commit(const char *folder, const char *name)
{
    g_autofree char *peeled = g_strconcat(name, "^{commit}", NULL);
    return *name == '-'
               ? NULL
               : git_text(folder, (const char *const[]){"rev-parse", "--verify", "--quiet", peeled, NULL},
                          NULL);
}
