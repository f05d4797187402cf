#include "reports/escapes.h"
#include "core/base/git.h"
#include "core/history/origin.h"
#include "tools/reckon/common/verb.h"

#include <stdio.h>

static char *resolve(const Project *project, const char *name, const char *suffix)
{
    g_autofree char *whole = g_strconcat(name, suffix, NULL);
    char *commit = git_commit(project->root, whole);
    return commit || *suffix ? commit : g_ascii_strdown(name, -1);
}

/* The commit at which the change last ran: in its own store the latest, and else the one that was merged. */
static const char *find_change(const History *history, bool is_its_own, const char *merged, const char *commit)
{
    const char *found = NULL;
    EACH_POINTER (const Batch, batch, history->batches)
        if (batch->origin.where == WHERE_PR && (is_its_own || !g_strcmp0(batch->origin.commit, merged) ||
                                                g_str_equal(batch->origin.commit, commit)))
            found = batch->origin.commit;
    return found;
}

static int run(int count, char **arguments)
{
    g_autofree char *commit_name = NULL;
    g_autofree char *parent_name = NULL;
    g_autofree char *branch = NULL;
    g_autofree char *change_path = NULL;
    const GOptionEntry options[] = {
        {"commit", 0, 0, G_OPTION_ARG_FILENAME, &commit_name, "The commit of main; HEAD by default", "SHA"},
        {"parent", 0, 0, G_OPTION_ARG_FILENAME, &parent_name,
         "Main before the change; the first parent by default", "SHA"},
        {"change", 0, 0, G_OPTION_ARG_FILENAME, &change_path, "The store that the change's own run left",
         "STORE"},
        {"branch", 0, 0, G_OPTION_ARG_FILENAME, &branch, "Or its branch, if this store has that run", "NAME"},
        {0}};
    g_autoptr(Project) project = verb_start(&verb_escapes, options, &count, &arguments, 0, 0);
    if (!project)
        return EXIT_BAD_USAGE;
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store = store_open_other(project->store, &error);
    g_autoptr(Store) other = store && change_path ? store_open_other(change_path, &error) : NULL;
    if (!store || error)
        return verb_fail(error);
    g_autofree char *commit = resolve(project, commit_name ? commit_name : "HEAD", "");
    g_autofree char *parent = parent_name ? resolve(project, parent_name, "") : resolve(project, commit, "^");
    g_autofree char *merged = resolve(project, commit, "^2");
    if (!parent)
        verb_say("warning: git knows no parent of %s; fetch two commits, or give --parent", commit);
    g_autoptr(History) requests = history_new();
    history_merge(requests, other ? other->history : store->history);
    for (guint i = requests->batches->len; i--;)
        if (((const Batch *)requests->batches->pdata[i])->origin.where != WHERE_PR)
            g_ptr_array_remove_index(requests->batches, i);
    g_auto(Account) change = account_find(requests, origin_variant(),
                                          find_change(requests, other, merged, commit), origin_hash(branch));
    g_autofree char *text = escapes_write(&(Escapes){project, store->history, commit, parent, &change}, &error);
    if (!text)
        return verb_fail(error);
    fputs(text, stdout);
    return EXIT_SUCCESS;
}

const Verb verb_escapes = {
    "escapes", "",
    "Print a comment on what main's run found after a change.\nIt is Markdown, and empty if there is no news.",
    run};
