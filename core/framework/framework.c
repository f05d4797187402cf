#include "core/framework/framework.h"

#include <string.h>

static const Framework *const frameworks[] = {
    &runtime_framework, &googletest_framework, &catch2_framework,    &catch3_framework, &doctest_framework,
    &cmocka_framework,  &check_framework,      &criterion_framework, &unity_framework,  &boost_framework,
    &glib_framework,    &libtest_framework,    &rec_framework,       &pattern_framework};

const Framework *framework_at(unsigned index)
{
    return index < G_N_ELEMENTS(frameworks) ? frameworks[index] : NULL;
}

const Framework *framework_named(const char *name)
{
    EACH_FRAMEWORK (framework)
        if (g_str_equal(framework->name, name))
            return framework;
    return NULL;
}

/* fnmatch() takes several times as long to say no, which it would do for every symbol and every pattern. */
bool symbol_matches(const char *symbol, const char *pattern)
{
    for (; *pattern != '*'; pattern++, symbol++)
        if (*pattern != *symbol || !*pattern)
            return *pattern == *symbol;
    for (const char *end = symbol + strlen(symbol); symbol;) {
        size_t length = strcspn(++pattern, "*");
        if (!pattern[length])
            return (size_t)(end - symbol) >= length && !memcmp(end - length, pattern, length);
        symbol = memmem(symbol, (size_t)(end - symbol), pattern, length);
        symbol = symbol ? symbol + length : NULL;
        pattern += length;
    }
    return false;
}

bool symbol_matches_any(const char *symbol, Patterns patterns)
{
    for (; patterns && *patterns; patterns++)
        if (symbol_matches(symbol, *patterns))
            return true;
    return false;
}

const Framework *framework_owning(const char *symbol)
{
    EACH_FRAMEWORK (framework)
        if (symbol_matches_any(symbol, framework->own))
            return framework;
    return NULL;
}

bool framework_skips_by_marks(const Framework *framework)
{
    for (const MarkRule *rule = framework->marks; rule->symbol; rule++)
        if (rule->mark.skip)
            return true;
    return false;
}
