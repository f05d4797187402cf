#include "core/base/base.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

bool error_set(GError **error, ErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(RECKON_ERROR, (int)code, format, arguments));
    va_end(arguments);
    return false;
}

GHashTable *table_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

bool set_add(GHashTable *set, const char *text)
{
    return !g_hash_table_contains(set, text) && g_hash_table_add(set, g_strdup(text));
}

GHashTable *set_of_lines(const char *text)
{
    GHashTable *set = table_new(NULL);
    g_autofree char **lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        g_hash_table_add(set, *line);
    return set;
}

char *lines_join(const GPtrArray *list)
{
    GString *text = g_string_new(NULL);
    EACH_POINTER (const char, line, list)
        g_string_append(g_string_append(text, line_index ? "\n" : ""), line);
    return g_string_free(text, false);
}

static int compare_texts(gconstpointer left, gconstpointer right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

GPtrArray *table_sorted_keys(GHashTable *table)
{
    GPtrArray *keys = g_ptr_array_sized_new(g_hash_table_size(table));
    EACH_ENTRY (key, void, value, table)
        g_ptr_array_add(keys, (gpointer)key);
    g_ptr_array_sort(keys, compare_texts);
    return keys;
}

GHashTable *lists_new(void)
{
    return table_new((GDestroyNotify)g_ptr_array_unref);
}

GPtrArray *lists_at(GHashTable *lists, const char *key)
{
    GPtrArray *list = g_hash_table_lookup(lists, key);
    if (!list) {
        list = g_ptr_array_new();
        g_hash_table_insert(lists, g_strdup(key), list);
    }
    return list;
}

bool word_in(const char *word, const char *list)
{
    size_t length = strlen(word);
    for (const char *at = length ? strstr(list, word) : NULL; at; at = strstr(at + 1, word))
        if ((at == list || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

guint array_upper_bound(GArray *array, uint64_t key)
{
    size_t width = g_array_get_element_size(array);
    guint low = 0;
    for (guint count = array->len; count > 1; count -= count / 2)
        low +=
            *(const uint64_t *)(const void *)(array->data + (low + count / 2) * width) <= key ? count / 2 : 0;
    return low + (array->len && *(const uint64_t *)(const void *)(array->data + low * width) <= key);
}

int compare_leading_numbers(gconstpointer left, gconstpointer right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

bool read_to_end(int descriptor, GString *text, size_t limit)
{
    char block[1 << 16];
    ssize_t count = 0;
    while (text->len <= limit && (count = TEMP_FAILURE_RETRY(read(descriptor, block, sizeof block))) > 0)
        g_string_append_len(text, block, count);
    if (text->len > limit)
        errno = EFBIG;
    return !count && text->len <= limit;
}

/* g_spawn_sync() would cut the output at its first NUL. */
GBytes *command_output(const char *folder, const char *const *arguments, GError **error)
{
    GPid child = 0;
    int output = -1;
    GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL;
    if (!g_spawn_async_with_pipes(folder, (char **)arguments, NULL, flags, NULL, NULL, &child, NULL, &output,
                                  NULL, error))
        return NULL;

    g_autoptr(GString) text = g_string_new(NULL);
    bool was_read = read_to_end(output, text, SIZE_MAX);
    close(output);

    int status = -1;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    if (status || !was_read) {
        g_autofree char *command = g_strjoinv(" ", (char **)arguments);
        error_set(error, ERROR_FAILED, "`%s` failed in %s", command, folder);
        return NULL;
    }
    return g_string_free_to_bytes(g_steal_pointer(&text));
}
