#include "core/base/text_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { SIZE_LIMIT = 64 << 20 };

static GString *without_mark(GString *text, const char *path, GError **error)
{
    if (g_str_has_prefix(text->str, "\xef\xbb\xbf"))
        g_string_erase(text, 0, 3);
    if (!g_str_has_prefix(text->str, "\xff\xfe") && !g_str_has_prefix(text->str, "\xfe\xff"))
        return text;
    gsize size = 0;
    g_autofree char *converted = g_convert(text->str, (gssize)text->len, "UTF-8", "UTF-16", NULL, &size, NULL);
    g_string_free(text, true);
    if (converted)
        return g_string_new_len(converted, (gssize)size);
    error_set(error, ERROR_USAGE, "%s starts like UTF-16 but is not; save it as UTF-8", path);
    return NULL;
}

GString *text_file_read_up_to(const char *path, size_t limit, GError **error)
{
    int file = g_str_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    g_autoptr(GString) text = g_string_new(NULL);
    bool was_read = file >= 0 && read_to_end(file, text, limit);
    int cause = errno;
    if (file >= 0)
        close(file);
    if (was_read)
        return without_mark(g_steal_pointer(&text), path, error);
    if (cause == EFBIG)
        error_set(error, ERROR_USAGE, "cannot read %s: it is over the limit of %zu MB", path, limit >> 20);
    else
        error_set(error, ERROR_USAGE, "cannot read %s: %s", path, g_strerror(cause));
    return NULL;
}

GString *text_file_read(const char *path, GError **error)
{
    return text_file_read_up_to(path, SIZE_LIMIT, error);
}

char *text_file_read_lines(const char *path, GError **error)
{
    g_autoptr(GString) text = text_file_read(path, error);
    if (text && strlen(text->str) != text->len)
        error_set(error, ERROR_USAGE, "%s holds a NUL byte; save it as UTF-8 text", path);
    if (!text || strlen(text->str) != text->len)
        return NULL;
    for (char *at = text->str; (at = strchr(at, '\r')); at++)
        *at = at[1] == '\n' ? ' ' : '\n';
    return g_string_free(g_steal_pointer(&text), false);
}

char *text_file_load(const char *path)
{
    char *text = NULL;
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) && g_file_get_contents(path, &text, NULL, NULL) ? text
                                                                                                     : NULL;
}
