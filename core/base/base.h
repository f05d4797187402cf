/* What every part but the preload uses: GLib, loops over its containers, and reckon's errors. */
#ifndef CORE_BASE_BASE_H
#define CORE_BASE_BASE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Points `item` at each element of a GArray, which must not grow meanwhile. */
#define EACH(Type, item, array)                                                                                \
    for (Type *item = (Type *)(void *)(array)->data, *item##_end = item ? item + (array)->len : NULL;          \
         item != item##_end; item++)

/* Sets `item` to each pointer of a GPtrArray, including those appended meanwhile. None may be NULL. */
#define EACH_POINTER(Type, item, array)                                                                        \
    for (guint item##_index = 0, item##_left = 0; !item##_left && item##_index < (array)->len; item##_index++) \
        for (Type *item = (item##_left = 1, (array)->pdata[item##_index]); item##_left; item##_left = 0)

/* Sets `key` and `value` to each entry of a GHashTable whose keys are strings. */
#define EACH_ENTRY(key, Type, value, table)                                                                    \
    for (TableWalk key##_walk = table_walk(table); table_walk_next(&key##_walk);)                              \
        for (const char *key G_GNUC_UNUSED = key##_walk.name; key##_walk.inside;)                              \
            for (Type *value G_GNUC_UNUSED = key##_walk.item; key##_walk.inside; key##_walk.inside = false)

typedef struct {
    GHashTableIter iterator;
    gpointer name, item;
    bool inside;
} TableWalk;

static inline TableWalk table_walk(GHashTable *table)
{
    TableWalk walk = {0};
    g_hash_table_iter_init(&walk.iterator, table);
    return walk;
}

static inline bool table_walk_next(TableWalk *walk)
{
    walk->inside = g_hash_table_iter_next(&walk->iterator, &walk->name, &walk->item);
    return walk->inside;
}

#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

#define RECKON_ERROR (g_quark_from_static_string("reckon"))

typedef enum { ERROR_FAILED, ERROR_USAGE, ERROR_MISSING, ERROR_DAMAGED, ERROR_NEWER } ErrorCode;

/* Sets `error` and returns false. */
bool error_set(GError **error, ErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* A table that owns its string keys and, given `free_value`, its values. */
GHashTable *table_new(GDestroyNotify free_value);

/* Adds a copy of `text` to a table used as a set. True if it was new. */
bool set_add(GHashTable *set, const char *text);

/* One string on each line, with no end after the last. The caller frees it. */
char *lines_join(const GPtrArray *list);

/* A new set of the lines of a text. */
GHashTable *set_of_lines(const char *text);

/* The keys in byte order. The table still owns them. */
GPtrArray *table_sorted_keys(GHashTable *table);

/* For a table of GPtrArrays: the list under `key`, made empty if there was none. */
GHashTable *lists_new(void);
GPtrArray *lists_at(GHashTable *lists, const char *key);

/* Whether `word` is in a list separated by single spaces. */
bool word_in(const char *word, const char *list);

/* The index of the first element whose leading uint64_t is above `key`, in an array sorted by it. */
guint array_upper_bound(GArray *array, uint64_t key);
int compare_leading_numbers(gconstpointer left, gconstpointer right);

/* Appends all that a descriptor gives. False, with errno set, on an error or past `limit` bytes. */
bool read_to_end(int descriptor, GString *text, size_t limit);

/* Runs a program in `folder`. Returns its output, with a NUL behind it, or NULL unless it exits 0. */
GBytes *command_output(const char *folder, const char *const *arguments, GError **error);

#endif
