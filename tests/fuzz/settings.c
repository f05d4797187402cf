/* Any bytes as reckon.ini. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autofree char *path = fuzz_write("reckon.ini", bytes, size);
    g_autoptr(GError) error = NULL;
    Settings *settings = settings_read(path, &error);
    g_assert(settings ? settings->depends_paths->len == settings->depends_tests->len
                      : g_str_has_prefix(error->message, path));
    settings_free(settings);
    return 0;
}
