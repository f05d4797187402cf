#include "analyzer/resolve.h"

enum { LINK_LIMIT = 40 };

const char *resolve_find_above(GHashTable *set, const char *path)
{
    if (!set || !g_hash_table_size(set))
        return NULL;
    g_autofree char *copy = g_strdup(path);
    for (char *end = copy + strlen(copy); end && end > copy; end = strrchr(copy, '/')) {
        gpointer key = NULL;
        *end = '\0';
        if (g_hash_table_lookup_extended(set, copy, &key, NULL))
            return key;
    }
    return NULL;
}

static bool is_own_process_folder(const char *path)
{
    const char *name = path_inside("/proc", path);
    return name && *name && (word_in(name, "self thread-self") || !name[strspn(name, "0123456789")]);
}

static void note_passed(const Resolver *resolver, const char *path)
{
    if (resolver->passed && !resolve_find_above(resolver->own, path))
        g_ptr_array_add(resolver->passed, g_strdup(path));
}

static char *link_target(const Resolver *resolver, const char *path)
{
    const char *own_target = resolver->own ? g_hash_table_lookup(resolver->own, path) : NULL;
    if (own_target)
        return *own_target ? g_strdup(own_target) : NULL;
    if (!S_ISLNK(world_status(resolver->world, path)->st_mode))
        return NULL;
    note_passed(resolver, path);
    return g_file_read_link(path, NULL);
}

static void drop_last(GString *path)
{
    const char *slash = strrchr(path->str, '/');
    g_string_truncate(path, slash ? (gsize)(slash - path->str) : 0);
}

char *resolve_path(const Resolver *resolver, const char *path, bool follow_last)
{
    GString *done = g_string_new(NULL);
    g_autoptr(GString) rest = g_string_new(path);
    gsize at = 0;
    for (int links = 0; (at += strspn(rest->str + at, "/")) < rest->len;) {
        const char *name = rest->str + at;
        size_t length = strcspn(name, "/");
        at += length;
        if (length <= 2 && strspn(name, ".") == length) {
            if (length == 2 && done->len) {
                note_passed(resolver, done->str);
                drop_last(done);
            }
            continue;
        }
        g_string_append_len(g_string_append_c(done, '/'), name, (gssize)length);
        if (is_own_process_folder(done->str)) {
            g_string_append(g_string_assign(done, "/proc/self"), rest->str + at);
            break;
        }
        g_autofree char *target =
            (at < rest->len || follow_last) && links < LINK_LIMIT ? link_target(resolver, done->str) : NULL;
        if (!target)
            continue;
        links++;
        if (*target == '/')
            g_string_truncate(done, 0);
        drop_last(done);
        g_string_prepend(g_string_erase(rest, 0, (gssize)at), target);
        at = 0;
    }
    return g_string_free(done->len ? done : g_string_append_c(done, '/'), false);
}
