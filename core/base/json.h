/* jansson, with what reckon adds to it. */
#ifndef CORE_BASE_JSON_H
#define CORE_BASE_JSON_H

#include "core/base/base.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* For text from elsewhere. NULL, with that code and the position, if it is malformed or past the limit. */
json_t *json_parse(const char *name, const GString *text, size_t flags, ErrorCode code, GError **error);

/* The string under `key`, or "". */
static inline const char *json_text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* Copies of an array's strings; empty if it is no array. */
static inline GStrv json_strings(const json_t *array)
{
    GStrv strings = g_new0(char *, json_array_size(array) + 1);
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *text = json_string_value(json_array_get(array, i));
        strings[i] = g_strdup(text ? text : "");
    }
    return strings;
}

static inline double json_number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

/* Bytes that are not UTF-8 become replacement characters. */
static inline json_t *json_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

static inline json_t *json_texts(const GPtrArray *texts)
{
    json_t *array = json_array();
    EACH_POINTER (const char, text, texts)
        json_array_append_new(array, json_text(text));
    return array;
}

#endif
