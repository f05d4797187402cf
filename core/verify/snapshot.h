/* What a world remembers, and the one look that it takes at each path. world.h has the rest. */
#ifndef CORE_VERIFY_SNAPSHOT_H
#define CORE_VERIFY_SNAPSHOT_H

#include <sys/stat.h>

#include "core/base/project.h"

typedef struct {
    uint64_t identity;
    Digest digest;
    bool used;
} FileDigest;

typedef struct {
    Project *project;
    GHashTable *environment;         /* a variable's name to its variable_hash(); the process's own at first */
    GHashTable *file_digests;        /* a set of FileDigest, by identity; the caller may fill and keep it */
    const char *replaced, *stand_in; /* a module's absolute path, and a file to read in its place; or NULL */
    GThreadPool *readers;            /* of images; or NULL */
    uint64_t wanted_code;            /* the bytes of code in images that are read, or are to be */
    GHashTable *statuses, *contents, *words, *modules, *module_versions;
} World;

/* The file to read for an absolute path. */
const char *world_file(const World *world, const char *path);

/* lstat() of an absolute path; the mode is 0 if nothing is there. The world owns it. */
const struct stat *world_status(World *world, const char *path);

#endif
