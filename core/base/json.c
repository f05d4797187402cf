#include "core/base/json.h"

enum { MOST_VALUES = 4000000 };

/* A value of two bytes of text takes a hundred of memory. */
static bool has_too_many_values(const char *text, size_t size)
{
    size_t count = 0;
    bool is_in_string = false;
    for (size_t at = 0; size > MOST_VALUES && at < size; at++) {
        is_in_string ^= text[at] == '"';
        count += !is_in_string && (text[at] == ',' || text[at] == '[' || text[at] == '{');
        at += text[at] == '\\';
    }
    return count > MOST_VALUES;
}

json_t *json_parse(const char *name, const GString *text, size_t flags, ErrorCode code, GError **error)
{
    if (has_too_many_values(text->str, text->len)) {
        error_set(error, code, "%s has more values than the limit of 4 million", name);
        return NULL;
    }
    json_error_t problem;
    json_t *document = json_loadb(text->str, text->len, flags, &problem);
    if (!document)
        error_set(error, code, "%s:%d:%d: %s", name, problem.line, problem.column,
                  *problem.text ? problem.text : "out of memory");
    return document;
}
