#include "core/verify/snapshot.h"

const char *world_file(const World *world, const char *path)
{
    return g_strcmp0(path, world->replaced) ? path : world->stand_in;
}

const struct stat *world_status(World *world, const char *path)
{
    struct stat *status = g_hash_table_lookup(world->statuses, path);
    if (!status) {
        status = g_new0(struct stat, 1);
        if (lstat(path, status))
            status->st_mode = 0;
        g_hash_table_insert(world->statuses, g_strdup(path), status);
    }
    return status;
}
