#include "core/store/evidence.h"

#include "core/base/moment.h"
#include "core/store/file.h"

#include <string.h>

Evidence evidence_new(const char *ladder)
{
    return (Evidence){moment_now() + (uint64_t)g_random_int_range(0, 1000),
                      .misses = g_ptr_array_new_with_free_func(g_free),
                      .flaky_misses = g_ptr_array_new_with_free_func(g_free), .ladder = g_strdup(ladder)};
}

void evidence_clear(Evidence *row)
{
    g_ptr_array_unref(row->misses);
    g_ptr_array_unref(row->flaky_misses);
    g_free(row->ladder);
}

GArray *evidence_rows_new(void)
{
    GArray *rows = g_array_new(false, false, sizeof(Evidence));
    g_array_set_clear_func(rows, (GDestroyNotify)evidence_clear);
    return rows;
}

void evidence_append_copy(GArray *rows, const Evidence *row)
{
    Evidence copy = *row;
    copy.misses = g_ptr_array_ref(row->misses);
    copy.flaky_misses = g_ptr_array_ref(row->flaky_misses);
    copy.ladder = g_strdup(row->ladder);
    g_array_append_val(rows, copy);
}

const char *evidence_mode(const Evidence *row)
{
    if (row->is_full)
        return "full";
    return row->is_enforced ? "live" : "shadow";
}

const char *evidence_verdict(const Evidence *row)
{
    if (row->misses->len)
        return "unsafe skips seen";
    if (*row->ladder)
        return "unverifiable";
    if (row->is_enforced)
        return "enforced";
    return row->is_full || row->by_function_share >= row->all.tests ? "full suite" : "safe";
}

bool evidence_has_recall(const Evidence *row)
{
    return !row->is_enforced && row->failures && !*row->ladder;
}

double evidence_recall(const Evidence *row)
{
    return 1 - (double)row->misses->len / row->failures;
}

#define COLUMNS                                                                                                \
    "time, enforced, full, tests, seconds, function_tests, function_seconds, module_tests, module_seconds, "   \
    "function_share, rules, complete, held_by_child, failures, misses, ladder, predicted, recorded, "          \
    "selection_seconds, analysis_seconds, flaky_misses"

static Amount column_amount(sqlite3_stmt *row, int column)
{
    return (Amount){(guint)sqlite3_column_int(row, column), sqlite3_column_double(row, column + 1)};
}

static GPtrArray *column_lines(sqlite3_stmt *row, int column)
{
    GPtrArray *list = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) lines = g_strsplit(column_text(row, column), "\n", -1);
    for (char **line = lines; *line; line++)
        g_ptr_array_add(list, g_strdup(*line));
    return list;
}

void evidence_read(StoreFile *file, GArray *rows)
{
    g_autoptr(sqlite3_stmt) row = store_file_prepare(file, "SELECT " COLUMNS " FROM evidence ORDER BY time");
    while (store_file_step(file, row)) {
        Evidence read = {(uint64_t)sqlite3_column_int64(row, 0),
                         sqlite3_column_int(row, 1),
                         sqlite3_column_int(row, 2),
                         column_amount(row, 3),
                         column_amount(row, 5),
                         column_amount(row, 7),
                         sqlite3_column_double(row, 9),
                         {0},
                         (guint)sqlite3_column_int(row, 11),
                         (guint)sqlite3_column_int(row, 12),
                         (guint)sqlite3_column_int(row, 13),
                         column_lines(row, 14),
                         column_lines(row, 20),
                         g_strdup(column_text(row, 15)),
                         column_digest(row, 16),
                         column_digest(row, 17),
                         sqlite3_column_double(row, 18),
                         sqlite3_column_double(row, 19)};
        char *counts = (char *)column_text(row, 10);
        for (int i = 0; i < RULE_COUNT; i++)
            read.rules[i] = (guint)g_ascii_strtoull(counts, &counts, 10);

        g_array_append_val(rows, read);
    }
}

void evidence_write(StoreFile *file, const GArray *rows)
{
    store_file_execute(file, "DELETE FROM evidence");
    g_autoptr(sqlite3_stmt) insert = store_file_prepare(
        file, "INSERT OR IGNORE INTO evidence (verdict, " COLUMNS
              ") VALUES (?, ?,  ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    EACH (const Evidence, row, rows) {
        g_autoptr(GString) counts = g_string_new(NULL);
        g_autofree char *misses = lines_join(row->misses);
        g_autofree char *flaky_misses = lines_join(row->flaky_misses);
        for (int i = 0; i < RULE_COUNT; i++)
            g_string_append_printf(counts, i ? " %u" : "%u", row->rules[i]);

        store_file_run(file, insert, "tiiiiririrrtiiittddrrt", evidence_verdict(row), (int64_t)row->time,
                       (int64_t)row->is_enforced, (int64_t)row->is_full, (int64_t)row->all.tests,
                       row->all.seconds, (int64_t)row->by_function.tests, row->by_function.seconds,
                       (int64_t)row->by_module.tests, row->by_module.seconds, row->by_function_share,
                       counts->str, (int64_t)row->complete, (int64_t)row->held_by_child, (int64_t)row->failures,
                       misses, row->ladder, &row->predicted, &row->recorded, row->selection_seconds,
                       row->analysis_seconds, flaky_misses);
    }
}

static void mutant_clear(gpointer mutant)
{
    g_free(((MeasuredMutant *)mutant)->name);
    g_free(((MeasuredMutant *)mutant)->misses);
}

GArray *evidence_mutants_new(void)
{
    GArray *mutants = g_array_new(false, false, sizeof(MeasuredMutant));
    g_array_set_clear_func(mutants, mutant_clear);
    return mutants;
}

void evidence_append_mutant(GArray *mutants, const MeasuredMutant *mutant)
{
    MeasuredMutant copy = {mutant->time, mutant->seed, mutant->is_data, g_strdup(mutant->name),
                           g_strdup(mutant->misses)};
    g_array_append_val(mutants, copy);
}

void evidence_read_mutants(StoreFile *file, GArray *mutants)
{
    g_autoptr(sqlite3_stmt) row =
        store_file_prepare(file, "SELECT time, seed, is_data, name, misses FROM mutants ORDER BY time");
    while (store_file_step(file, row))
        evidence_append_mutant(
            mutants, &(MeasuredMutant){(uint64_t)sqlite3_column_int64(row, 0),
                                       (uint32_t)sqlite3_column_int64(row, 1), sqlite3_column_int(row, 2),
                                       (char *)column_text(row, 3), (char *)column_text(row, 4)});
}

void evidence_write_mutants(StoreFile *file, const GArray *mutants)
{
    store_file_execute(file, "DELETE FROM mutants");
    g_autoptr(sqlite3_stmt) insert = store_file_prepare(
        file, "INSERT OR IGNORE INTO mutants (time, seed, is_data, name, misses) VALUES (?, ?, ?, ?, ?)");
    EACH (const MeasuredMutant, mutant, mutants)
        store_file_run(file, insert, "iiitt", (int64_t)mutant->time, (int64_t)mutant->seed,
                       (int64_t)mutant->is_data, mutant->name, mutant->misses);
}
