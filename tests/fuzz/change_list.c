/* Any bytes as a list of changed files. */
#include "selector/change_list.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autofree char *file = fuzz_write("changes", bytes, size);
    g_autoptr(Project) project = project_open(NULL, NULL, NULL, NULL);
    g_autoptr(GHashTable) paths = table_new(NULL);
    g_autoptr(GError) error = NULL;
    g_assert(change_list_read(project, file, paths, &error) == !error);
    EACH_ENTRY (path, void, unused, paths)
        g_assert(g_path_is_absolute(path));
    return 0;
}
