#include "core/store/file.h"

#include <sys/stat.h>

#include "core/base/settings.h"

static const char *const migrations[] = {
#include "schemas/migrations.h"
};

enum { APPLICATION_ID = 0x52434b4e /* RCKN */, WAIT_MILLISECONDS = 10 * 60 * 1000 };

void store_file_set_damaged(StoreFile *file, const char *how)
{
    if (!file->error)
        error_set(&file->error, ERROR_DAMAGED, "the store %s is damaged (%s)", file->path, how);
}

static void check(StoreFile *file, int result)
{
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE || file->error)
        return;
    const char *message = sqlite3_errmsg(file->database);
    if (result == SQLITE_CORRUPT || result == SQLITE_NOTADB || result == SQLITE_ERROR ||
        result == SQLITE_CONSTRAINT)
        store_file_set_damaged(file, message);
    else
        error_set(&file->error, ERROR_FAILED, "cannot use the store %s: %s", file->path, message);
}

void store_file_execute(StoreFile *file, const char *sql)
{
    if (!file->error)
        check(file, sqlite3_exec(file->database, sql, NULL, NULL, NULL));
}

sqlite3_stmt *store_file_prepare(StoreFile *file, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    if (!file->error)
        check(file, sqlite3_prepare_v2(file->database, sql, -1, &statement, NULL));
    return statement;
}

bool store_file_step(StoreFile *file, sqlite3_stmt *statement)
{
    int result = file->error ? SQLITE_DONE : sqlite3_step(statement);
    check(file, result);
    return result == SQLITE_ROW;
}

static void bind_bytes(sqlite3_stmt *statement, int index, GBytes *bytes)
{
    gsize size = 0;
    const void *data = g_bytes_get_data(bytes, &size);
    sqlite3_bind_blob64(statement, index, size ? data : "", size, SQLITE_STATIC);
}

void store_file_run(StoreFile *file, sqlite3_stmt *statement, const char *types, ...)
{
    if (file->error)
        return;
    va_list values;
    va_start(values, types);
    for (int index = 1; *types; types++, index++) {
        if (*types == 'i')
            sqlite3_bind_int64(statement, index, va_arg(values, int64_t));
        else if (*types == 'r')
            sqlite3_bind_double(statement, index, va_arg(values, double));
        else if (*types == 't')
            sqlite3_bind_text(statement, index, va_arg(values, const char *), -1, SQLITE_STATIC);
        else if (*types == 'd')
            sqlite3_bind_blob(statement, index, va_arg(values, const Digest *), sizeof(Digest), SQLITE_STATIC);
        else
            bind_bytes(statement, index, va_arg(values, GBytes *));
    }
    va_end(values);
    store_file_step(file, statement);
    sqlite3_reset(statement);
}

const char *column_text(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

Digest column_digest(sqlite3_stmt *row, int column)
{
    Digest digest = DIGEST_UNKNOWN;
    const void *bytes = sqlite3_column_blob(row, column);
    if (sqlite3_column_bytes(row, column) == sizeof digest)
        memcpy(&digest, bytes, sizeof digest);
    return digest;
}

GBytes *column_bytes(sqlite3_stmt *row, int column)
{
    const void *bytes = sqlite3_column_blob(row, column);
    return g_bytes_new(bytes, (gsize)sqlite3_column_bytes(row, column));
}

static int64_t query_number(StoreFile *file, const char *sql)
{
    g_autoptr(sqlite3_stmt) row = store_file_prepare(file, sql);
    return store_file_step(file, row) ? sqlite3_column_int64(row, 0) : 0;
}

static Digest digest_value(sqlite3_stmt *row, int column)
{
    if (sqlite3_column_type(row, column) == SQLITE_INTEGER)
        return (Digest){(uint64_t)sqlite3_column_int64(row, column), 0};
    if (sqlite3_column_type(row, column) == SQLITE_FLOAT)
        return digest_bytes(&(double){sqlite3_column_double(row, column)}, sizeof(double));
    const void *bytes = sqlite3_column_blob(row, column);
    return digest_bytes(bytes, (size_t)sqlite3_column_bytes(row, column));
}

/* It goes by the file's own list of tables, so that it can check a store before migrating it. */
static Digest digest_tables(StoreFile *file)
{
    Digest digest = digest_text("store");
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(Digest));
    g_autoptr(sqlite3_stmt) table = store_file_prepare(
        file, "SELECT name, sql FROM sqlite_master WHERE name != 'checksum' AND type = 'table' ORDER BY name");
    while (store_file_step(file, table)) {
        char *sql = sqlite3_mprintf("SELECT * FROM \"%w\" ORDER BY rowid", column_text(table, 0));
        g_autoptr(sqlite3_stmt) row = store_file_prepare(file, sql);
        sqlite3_free(sql);
        digest = digest_mix_text(digest, column_text(table, 1));
        g_array_set_size(values, (guint)sqlite3_column_count(row) + 1);
        while (store_file_step(file, row)) {
            g_array_index(values, Digest, 0) = digest;
            for (guint i = 1; i < values->len; i++)
                g_array_index(values, Digest, i) = digest_value(row, (int)i - 1);
            digest = digest_bytes(values->data, values->len * sizeof(Digest));
        }
    }
    return digest;
}

static Digest digest_schema(StoreFile *file)
{
    Digest digest = digest_text("schema");
    g_autoptr(sqlite3_stmt) row =
        store_file_prepare(file, "SELECT type, name, sql FROM sqlite_master ORDER BY name");
    while (store_file_step(file, row))
        for (int i = 0; i < sqlite3_column_count(row); i++)
            digest = digest_mix_text(digest, column_text(row, i));
    return digest;
}

/* A view, a trigger or a computed column would be the code of whoever made the file. */
static void check_schema(StoreFile *file, int64_t version)
{
    StoreFile model = {.path = file->path};
    check(&model, sqlite3_open(":memory:", &model.database));
    for (int64_t i = 0; i < MIN(version, (int64_t)G_N_ELEMENTS(migrations)); i++)
        store_file_execute(&model, migrations[i]);
    Digest wanted = digest_schema(&model);
    sqlite3_close(model.database);
    if (model.error)
        g_propagate_error(&file->error, model.error);
    else if (!digest_same(digest_schema(file), wanted))
        store_file_set_damaged(file, "its tables are not reckon's");
}

static void check_content(StoreFile *file, int64_t version, bool to_write)
{
    check_schema(file, version);
    g_autoptr(sqlite3_stmt) row = store_file_prepare(file, "SELECT digest FROM checksum");
    if (!store_file_step(file, row) || !digest_same(column_digest(row, 0), digest_tables(file)))
        store_file_set_damaged(file, "its checksum does not match");
    /* Writing also relies on the parts that hold no rows. */
    g_autoptr(sqlite3_stmt) verdict = to_write ? store_file_prepare(file, "PRAGMA quick_check") : NULL;
    if (to_write && !(store_file_step(file, verdict) && g_str_equal(column_text(verdict, 0), "ok")))
        store_file_set_damaged(file, "its pages do not fit together");
}

static void check_and_migrate(StoreFile *file, bool to_write)
{
    int64_t version = query_number(file, "PRAGMA user_version");
    int64_t latest = G_N_ELEMENTS(migrations);
    bool is_empty = !version && !query_number(file, "SELECT count(*) FROM sqlite_master");
    bool is_ours = query_number(file, "PRAGMA application_id") == APPLICATION_ID;
    if (file->error)
        return;
    if (is_empty && !to_write)
        error_set(&file->error, ERROR_MISSING, "the store %s is empty", file->path);
    else if (!is_empty && !is_ours)
        error_set(&file->error, ERROR_FAILED,
                  "%s is a database of another program; check --store and REC_STORE", file->path);
    else if (version > latest)
        error_set(&file->error, ERROR_NEWER,
                  "the store %s has format %ld, and this reckon knows only up to %ld; upgrade reckon",
                  file->path, version, latest);
    else if (!is_empty && version < 1)
        store_file_set_damaged(file, "it has no format number");
    else if (!is_empty)
        check_content(file, version, to_write);

    /* A reader's migration is rolled back when it closes the file. */
    for (; version < latest && !file->error; version++) {
        g_autofree char *stamp = g_strdup_printf("PRAGMA user_version = %ld; PRAGMA application_id = %d",
                                                 version + 1, APPLICATION_ID);
        store_file_execute(file, migrations[version]);
        store_file_execute(file, stamp);
    }
}

StoreFile *store_file_open(const char *path, bool to_write)
{
    StoreFile *file = g_new0(StoreFile, 1);
    file->path = g_strdup(path);
    struct stat status = {.st_mode = S_IFREG};
    if (stat(path, &status) && !to_write)
        error_set(&file->error, ERROR_MISSING, "there is no store at %s", path);
    else if (!S_ISREG(status.st_mode))
        error_set(&file->error, ERROR_FAILED, "the store %s is not a file; check --store and REC_STORE", path);
    else if (status.st_size > STORE_SIZE_LIMIT)
        error_set(&file->error, ERROR_FAILED, "the store %s is over the limit of 2 GB; move it away", path);
    if (file->error)
        return file;
    file->size = (uint64_t)status.st_size;
    /* A reader also asks for write access: it may have to roll back what a killed writer left. */
    check(file, sqlite3_open_v2(
                    path, &file->database,
                    SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (to_write ? SQLITE_OPEN_CREATE : 0), NULL));
    sqlite3_busy_timeout(file->database, WAIT_MILLISECONDS);
    store_file_execute(file, "PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON");
    store_file_execute(file, to_write ? "BEGIN IMMEDIATE" : "BEGIN");
    check_and_migrate(file, to_write);
    return file;
}

void store_file_commit(StoreFile *file)
{
    Digest digest = digest_tables(file);
    store_file_execute(file, "DELETE FROM checksum");
    g_autoptr(sqlite3_stmt) insert = store_file_prepare(file, "INSERT INTO checksum VALUES (?)");
    store_file_run(file, insert, "d", &digest);
    store_file_execute(file, "COMMIT");
}

void store_file_close(StoreFile *file)
{
    sqlite3_close(file->database);
    g_clear_error(&file->error);
    g_free(file->path);
    g_free(file);
}

void store_file_keep_only(StoreFile *file, const char *table, GHashTable *ids)
{
    g_autofree char *select_sql = g_strdup_printf("SELECT id FROM %s", table);
    g_autofree char *delete_sql = g_strdup_printf("DELETE FROM %s WHERE id = ?", table);
    g_autoptr(sqlite3_stmt) row = store_file_prepare(file, select_sql);
    g_autoptr(sqlite3_stmt) delete = store_file_prepare(file, delete_sql);
    while (store_file_step(file, row)) {
        int64_t id = sqlite3_column_int64(row, 0);
        if (!g_hash_table_contains(ids, &id))
            store_file_run(file, delete, "i", id);
    }
}
