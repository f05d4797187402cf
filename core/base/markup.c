#include "core/base/markup.h"

char *markup_line(const char *text)
{
    char *line = g_utf8_make_valid(text, -1);
    for (char *at = line; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = ' ';
    return line;
}

char *markdown_code(const char *text)
{
    g_autofree char *line = markup_line(text);
    size_t longest = 0;
    for (const char *at = line; (at = strchr(at, '`')); at += strspn(at, "`"))
        longest = MAX(longest, strspn(at, "`"));
    g_autofree char *fence = g_strnfill(longest + 1, '`');
    const char *space = longest || !*line ? " " : "";
    return g_strconcat(fence, space, line, space, fence, NULL);
}
