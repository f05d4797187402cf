#include "analyzer/left_files.h"
#include "analyzer/writes.h"

#include "analyzer/resolve.h"

static void inherit_entries(Split *split, GHashTable *makers, const char *folder, FoundScope *scope)
{
    EACH_ENTRY (path, FoundScope, left, makers)
        if (path_inside(folder, path))
            split_inherit(split, scope, left);
}

void left_files_note(Split *split, GHashTable *makers, const char *path, const Event *event,
                     const Process *process)
{
    FoundScope *scope = split_scope_at(split, process, event->time);
    FoundScope *before = g_hash_table_lookup(makers, path);
    bool is_replaced =
        event->access & DUMP__ACCESS__REPLACE || (!event->mode && event->access & DUMP__ACCESS__CREATE);
    if (!is_replaced)
        split_inherit(split, scope, before);
    g_autofree char *folder = g_path_get_dirname(path);
    const char *above = resolve_find_above(makers, folder);
    if (above)
        split_inherit(split, scope, g_hash_table_lookup(makers, above));
    if (event->access & DUMP__ACCESS__LIST)
        inherit_entries(split, makers, path, scope);
    if (!(event->mode ? event->access & (ACCESS_CHANGES & ~DUMP__ACCESS__CREATE)
                      : event->access & DUMP__ACCESS__CREATE))
        return;
    /* Removing a file that the cases made leaves the place as they found it. */
    if (scope == split->shared || (event->access & DUMP__ACCESS__REMOVE && before)) {
        g_hash_table_remove(makers, path);
        return;
    }
    FoundScope *left = split_add_scope(split, SCOPE_LEFT, path_base_name(path));
    split_inherit(split, left, scope);
    EACH_POINTER (FoundScope, open, split_segment_at(split, event->time)->cases) {
        split_inherit(split, left, open);
        open->leaves_files = true;
    }
    g_hash_table_insert(makers, g_strdup(path), left);
}
