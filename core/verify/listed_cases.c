#include "core/verify/listed_cases.h"

char *listed_cases_name(const Atom *function, const Framework *framework, const Lister *lister)
{
    GString *name = g_string_new(function->name);
    g_string_append_printf(name, "\n%s", framework->name);
    EACH (const ListerEntry, entry, lister->entries)
        g_string_append_printf(name, "\n%lx", entry->hash);
    return g_string_free(name, false);
}

Lister *listed_cases_find_new(Image *image, const char *name, const Settings *settings)
{
    g_auto(GStrv) lines = g_strsplit(name, "\n", -1);
    const Framework *framework = *lines && lines[1] ? framework_named(lines[1]) : NULL;
    uint32_t index = framework ? image_find(image, lines[0]) : NO_ATOM;
    g_autoptr(Lister) lister =
        index < image->code_count ? lister_read(image, index, framework, settings) : NULL;
    if (!lister)
        return NULL;
    char **known = lines + 2;
    guint count = 0;
    EACH (ListerEntry, entry, lister->entries) {
        ListerEntry *place = &g_array_index(lister->entries, ListerEntry, count);
        ListerEntry moved = *entry;
        if (*known && g_ascii_strtoull(*known, NULL, 16) == entry->hash) {
            known++;
            continue;
        }
        *entry = *place;
        *place = moved;
        count++;
    }
    g_array_set_size(lister->entries, count);
    return *known ? NULL : g_steal_pointer(&lister);
}
