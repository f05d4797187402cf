#include "reports/escapes.h"

#include "core/base/markup.h"
#include "core/history/aliases.h"
#include "core/history/origin.h"
#include "core/history/record.h"
#include "reports/baselines.h"

/* GitHub takes 64 kB in a comment. */
enum { MOST_LISTED = 30, LONGEST_NAME = 300 };

typedef enum { NOTE_BROKEN, NOTE_NEW_FLAKE, NOTE_WITHHELD, NOTE_COVERAGE, NOTE_RENAME, NOTE_KINDS } NoteKind;

/* A test's results at the two commits. Each array is by whether they failed. */
typedef struct {
    guint before[2], here[2];
    bool was_on_main; /* before this commit */
} Tally;

static void G_GNUC_PRINTF(3, 4) add_note(GPtrArray *notes, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *rest = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *cut = g_strndup(name, LONGEST_NAME);
    g_autofree char *code = markdown_code(cut);
    g_ptr_array_add(notes, g_strconcat("- ", code, rest, "\n", NULL));
}

static Tally tally_of(const Escapes *escapes, const Record *record)
{
    Tally tally = {0};
    EACH (const Sample, sample, record->samples) {
        if (sample->origin->where != WHERE_MAIN)
            continue;
        bool is_here = g_str_equal(sample->origin->commit, escapes->commit);
        tally.was_on_main |= !is_here && !tally.here[false] && !tally.here[true];
        tally.here[sample->failed] += is_here;
        tally.before[sample->failed] += !g_strcmp0(sample->origin->commit, escapes->parent);
    }
    return tally;
}

static void note_test(const Escapes *escapes, const char *id, const Record *record, bool knows_parent,
                      GPtrArray **notes)
{
    Tally tally = tally_of(escapes, record);
    const Fate *fate = account_fate(escapes->change, id);
    bool is_too_flaky =
        record->flake_rate > escapes->project->settings->dials.flake_threshold || fate->counts[RESULT_WITHHELD];
    bool is_broken = tally.before[false] && !tally.here[false] && tally.here[true];
    if (is_broken && is_too_flaky && tally.here[true] > 1)
        add_note(notes[NOTE_WITHHELD], id, " failed all %u times.", tally.here[true]);
    else if (is_broken && !tally.before[true] && escapes->change->batches)
        add_note(notes[NOTE_BROKEN], id, ". In the change's own run it %s.%s", fate_words(fate),
                 is_too_flaky ? " It is flaky." : "");
    else if (is_broken && !tally.before[true])
        add_note(notes[NOTE_BROKEN], id, ". No run of the change itself is known.%s",
                 is_too_flaky ? " It is flaky." : "");
    else if (knows_parent && !tally.was_on_main && tally.here[false] + tally.here[true] &&
             (record->disagreements || (fate->counts[RESULT_PASSED] && fate->counts[RESULT_FAILED])))
        add_note(notes[NOTE_NEW_FLAKE], id, " both passed and failed at one commit.");
}

static void note_coverage(const Escapes *escapes, GPtrArray *notes)
{
    const History *history = escapes->history;
    EACH (const Baseline, now, history->baselines) {
        const Baseline *before = escapes->parent && g_str_equal(now->commit, escapes->commit)
                                     ? baseline_at(history, escapes->parent, now->set)
                                     : NULL;
        if (before && now->uncovered > before->uncovered)
            add_note(notes, *now->set ? now->set : "(all)", " has %u uncovered functions, and had %u.",
                     now->uncovered, before->uncovered);
    }
}

/* A failing case stands for its program. */
static bool has_failed_case(const Escapes *escapes, GHashTable *records, const GPtrArray *ids, guint index)
{
    g_autofree char *prefix = g_strconcat(ids->pdata[index], CASE_SEPARATOR, NULL);
    for (guint i = index + 1; i < ids->len && g_str_has_prefix(ids->pdata[i], ids->pdata[index]); i++)
        if (g_str_has_prefix(ids->pdata[i], prefix) &&
            tally_of(escapes, g_hash_table_lookup(records, ids->pdata[i])).here[true])
            return true;
    return false;
}

static void find_notes(const Escapes *escapes, GHashTable *records, GPtrArray **notes)
{
    uint64_t start = UINT64_MAX;
    bool knows_parent = false;
    EACH_POINTER (const Batch, batch, escapes->history->batches) {
        start = g_str_equal(batch->origin.commit, escapes->commit) ? MIN(start, batch->origin.time) : start;
        knows_parent |= batch->origin.where == WHERE_MAIN && !g_strcmp0(batch->origin.commit, escapes->parent);
    }
    g_autoptr(GPtrArray) ids = table_sorted_keys(records);
    g_autoptr(GHashTable) turned = g_hash_table_new(g_str_hash, g_str_equal); /* those that came or went here */
    EACH_POINTER (char, id, ids) {
        Record *record = g_hash_table_lookup(records, id);
        Tally tally = tally_of(escapes, record);
        bool is_here = tally.here[false] + tally.here[true];
        if (is_here ? !tally.was_on_main : tally.before[false] + tally.before[true])
            g_hash_table_insert(turned, id, record);
        if (!id_is_start(id) && !(tally.here[true] && has_failed_case(escapes, records, ids, id_index)))
            note_test(escapes, id, record, knows_parent, notes);
    }
    note_coverage(escapes, notes[NOTE_COVERAGE]);
    g_autoptr(GPtrArray) renames = start == UINT64_MAX ? g_ptr_array_new() : renames_suggest(turned, 0);
    EACH_POINTER (const char, line, renames)
        add_note(notes[NOTE_RENAME], line, "%s", "");
}

char *escapes_write(const Escapes *escapes, GError **error)
{
    static const char *const headings[] = {
        "These passed at the parent, and fail here:", "These are new, and flaky:",
        "These are withheld as flaky, and failed every repeat:", "Coverage fell:",
        ("These seem renamed. Each keeps its history if its line is added to `" ALIASES_FILE "`:")};
    g_autoptr(GHashTable) records =
        records_of_project(escapes->project, escapes->history, origin_variant(), NULL, error);
    if (!records)
        return NULL;
    GPtrArray *notes[NOTE_KINDS];
    for (int kind = 0; kind < NOTE_KINDS; kind++)
        notes[kind] = g_ptr_array_new_with_free_func(g_free);
    find_notes(escapes, records, notes);
    GString *text = g_string_new(NULL);
    for (int kind = 0; kind < NOTE_KINDS; kind++) {
        g_autoptr(GPtrArray) lines = notes[kind];
        g_autofree char *short_commit = g_strndup(escapes->commit, 12);
        g_autofree char *commit = markdown_code(short_commit);
        if (lines->len && !text->len)
            g_string_append_printf(
                text, ESCAPES_MARKER "\n### What main's run found after this change, at %s\n", commit);
        if (lines->len)
            g_string_append_printf(text, "\n%s\n\n", headings[kind]);
        for (guint i = 0; i < MIN(lines->len, MOST_LISTED); i++)
            g_string_append(text, lines->pdata[i]);
        if (lines->len > MOST_LISTED)
            g_string_append_printf(text, "- and %u more\n", lines->len - MOST_LISTED);
    }
    return g_string_free(text, false);
}
