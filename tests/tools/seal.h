#ifndef TESTS_TOOLS_SEAL_H
#define TESTS_TOOLS_SEAL_H

#include "core/store/file.h"

/* Puts the checksum of a store right. False if SQLite cannot read it. */
static inline bool seal(const char *path)
{
    StoreFile file = {.path = (char *)path};
    sqlite3_open(path, &file.database);
    store_file_execute(&file, "BEGIN");
    store_file_commit(&file);
    sqlite3_close(file.database);
    g_autoptr(GError) error = file.error;
    return !error;
}

#endif
