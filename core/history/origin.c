#include "core/history/origin.h"

#include "core/base/moment.h"
#include "core/build/tree.h"
#include "core/history/ci.h"

const char *origin_variant(void)
{
    const char *variant = g_getenv("REC_VARIANT");
    return variant ? variant : "";
}

uint64_t origin_hash(const char *text)
{
    return text && *text ? digest_text(text).low : 0;
}

/* A file that git does not know counts only if it is a source: reports and logs differ in every run. */
static Digest hash_change(const char *top, const char *entry)
{
    enum { FIELDS_OF_CHANGE = 8, FIELDS_OF_CONFLICT = 10 };
    int fields = *entry == '?' ? 1 : *entry == 'u' ? FIELDS_OF_CONFLICT : FIELDS_OF_CHANGE;
    const char *name = entry;
    for (; fields && strchr(name, ' '); fields--)
        name = strchr(name, ' ') + 1;
    if (*entry == '?' && (!tree_is_source(name) || strstr(name, "/CMakeFiles/")))
        return DIGEST_UNKNOWN;
    g_autofree char *path = g_build_filename(top, name, NULL);
    return digest_mix_text(digest_file(path), name);
}

Origin origin_find(const Project *project)
{
    const char *const command[] = {"git",          "--no-optional-locks",
                                   "status",       "--porcelain=v2",
                                   "--branch",     "--no-ahead-behind",
                                   "--no-renames", "-uall",
                                   "-z",           NULL};
    g_autofree char *top = path_find_upwards(project->root, ".git");
    g_autoptr(GBytes) status = top ? command_output(top, command, NULL) : NULL;
    gsize size = 0;
    const char *entries = status ? g_bytes_get_data(status, &size) : NULL;
    const char *commit = ci_commit();
    const char *branch = ci_branch();
    Digest changes = DIGEST_UNKNOWN;
    for (size_t at = 0; at < size; at += strlen(entries + at) + 1) {
        const char *entry = entries + at;
        if (g_str_has_prefix(entry, "# branch.oid ") && !strchr(entry, '('))
            commit = strrchr(entry, ' ') + 1;
        else if (g_str_has_prefix(entry, "# branch.head ") && !*branch)
            branch = strrchr(entry, ' ') + 1;
        else if (*entry != '#')
            changes = digest_add(changes, hash_change(top, entry));
    }
    uint64_t now = moment_now();
    changes.low = status || *commit ? changes.low : now;
    Where where = ci_is_on_default_branch() ? WHERE_MAIN : ci_is_running() ? WHERE_PR : WHERE_LOCAL;
    g_autofree char *person = g_strconcat(g_get_user_name(), "@", g_get_host_name(), NULL);
    const char *seed = g_getenv("REC_ORDER_SEED");
    return (Origin){changes.low ? g_strdup_printf("%s+%016lx", commit, changes.low) : g_strdup(commit),
                    g_strdup(origin_variant()),
                    now,
                    origin_hash(seed ? seed : g_getenv("GTEST_RANDOM_SEED")),
                    origin_hash(where == WHERE_LOCAL ? person : branch),
                    where};
}
