#include "core/image/demangle.h"

#include "core/base/base.h"
#include "core/base/settings.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#include <string.h>

static char *demangle(const char *symbol, int options)
{
    char *readable = cplus_demangle(symbol, options | DMGL_AUTO);
    return readable ? readable : g_strdup(symbol);
}

char *demangle_name(const char *name)
{
    GString *result = g_string_new(NULL);
    for (size_t length = 0; *name; name += length) {
        length = MAX(strcspn(name, ": "), 1);
        g_autofree char *word = g_strndup(name, length);
        g_autofree char *readable = demangle(word, DMGL_PARAMS | DMGL_ANSI);
        g_string_append(result, readable);
    }
    return g_string_free(result, false);
}

char *demangle_without_parameters(const char *symbol)
{
    return demangle(symbol, DMGL_NO_OPTS);
}

char *demangle_case_function(const char *symbol, const GPtrArray *patterns)
{
    /* A part or a copy that the compiler made has a dot in its name, and is no whole case. */
    g_autofree char *name = patterns->len && !strchr(symbol, '.') ? demangle_without_parameters(symbol) : NULL;
    return name && patterns_match(patterns, name) ? g_steal_pointer(&name) : NULL;
}
