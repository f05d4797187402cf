#include "core/base/cache.h"

#include "core/base/base.h"
#include "schemas/dump_format.h"
#include "schemas/plan_format.h"

#include <unistd.h>

enum { CACHE_LIMIT = 1 << 30, CACHE_FILE_LIMIT = 20000, PRUNE_ONE_IN = 32, LARGE_FILE = 1 << 22 };

typedef struct {
    uint64_t used, size;
    char *path;
} CachedFile;

static void prune(const char *cache)
{
    g_autoptr(GDir) folder = g_dir_open(cache, 0, NULL);
    g_autoptr(GArray) files = g_array_new(false, false, sizeof(CachedFile));
    uint64_t total = 0;
    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(cache, name, NULL);
        struct stat status;
        if (!(strstr(name, PLAN_SUFFIX) || strstr(name, COPY_SUFFIX)) || lstat(path, &status))
            continue;
        CachedFile file = {nanoseconds(status.st_atim), (uint64_t)status.st_blocks * 512 / status.st_nlink,
                           g_steal_pointer(&path)};
        total += file.size;
        g_array_append_val(files, file);
    }
    g_array_sort(files, compare_leading_numbers);
    guint count = files->len;
    EACH (CachedFile, file, files) {
        if ((total > CACHE_LIMIT || count-- > CACHE_FILE_LIMIT) && !unlink(file->path))
            total -= file->size;
        g_free(file->path);
    }
}

void cache_keep_bounded(const char *folder, size_t added)
{
    if (added > LARGE_FILE || !g_random_int_range(0, PRUNE_ONE_IN))
        prune(folder);
}

char *cache_folder(void)
{
    const char *chosen = g_getenv("REC_CACHE");
    g_autofree char *folder =
        chosen && *chosen ? g_strdup(chosen) : g_build_filename(g_get_user_cache_dir(), "reckon", NULL);
    struct stat status;
    bool is_private =
        !stat(folder, &status) && status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
    return is_private ? g_steal_pointer(&folder) : NULL;
}
