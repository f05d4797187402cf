/* The store's SQLite file: opening, migrating, checking, and statements. Private to core/store. */
#ifndef CORE_STORE_FILE_H
#define CORE_STORE_FILE_H

#include <sqlite3.h>

#include "core/store/history.h"

/* After the first failure `error` is set and further statements do nothing, so callers check once. */
typedef struct StoreFile {
    sqlite3 *database;
    char *path;
    GError *error;
    uint64_t size; /* when it was opened */
    uint64_t fact_uses;
    uint32_t stored_fact_limit;
} StoreFile;

/* Opens it, begins a transaction, and brings the schema up to date. Never NULL; look at `error`. */
StoreFile *store_file_open(const char *path, bool to_write);

/* Rolls back what was not committed. */
void store_file_close(StoreFile *file);

void store_file_commit(StoreFile *file);
void store_file_set_damaged(StoreFile *file, const char *how);

void store_file_execute(StoreFile *file, const char *sql);
sqlite3_stmt *store_file_prepare(StoreFile *file, const char *sql);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* True while there is a row. */
bool store_file_step(StoreFile *file, sqlite3_stmt *statement);

/*
 * Binds one argument for each letter of `types`, and runs the statement: i an int64_t, r a double,
 * t a string, d a pointer to a Digest, b a GBytes.
 */
void store_file_run(StoreFile *file, sqlite3_stmt *statement, const char *types, ...);

/* Deletes the rows of a table whose ids (int64_t *) are not in the set. */
void store_file_keep_only(StoreFile *file, const char *table, GHashTable *ids);

/* From history_rows.c. */
void history_read(StoreFile *file, History *history);
void history_write(StoreFile *file, const History *history);

/* From evidence.c. */
void evidence_read(StoreFile *file, GArray *rows);
void evidence_write(StoreFile *file, const GArray *rows);
void evidence_read_mutants(StoreFile *file, GArray *mutants);
void evidence_write_mutants(StoreFile *file, const GArray *mutants);

const char *column_text(sqlite3_stmt *row, int column);
Digest column_digest(sqlite3_stmt *row, int column);
GBytes *column_bytes(sqlite3_stmt *row, int column);

#endif
