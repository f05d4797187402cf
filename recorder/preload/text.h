/* Text without a heap. */
#ifndef RECORDER_PRELOAD_TEXT_H
#define RECORDER_PRELOAD_TEXT_H

#include "recorder/preload/system.h"

/*
 * Grows from a small buffer on the stack, which may be a signal's, into a mapping. If that fails it is
 * `broken` and stays as it was. Declare one with TEXT(name), which frees it at the end of the block.
 */
typedef struct {
    char *bytes; /* always ends in a NUL */
    size_t length, capacity;
    bool mapped, broken;
    char first[256];
} Text;

#define TEXT(name)                                                                                             \
    __attribute__((cleanup(text_free))) Text name;                                                             \
    text_init(&(name))

void text_init(Text *text);
void text_use(Text *text, char *buffer, size_t size); /* gives an empty text a larger start */
void text_free(Text *text);
void text_cut(Text *text, size_t length);
void text_add(Text *text, const char *more);
void text_add_bytes(Text *text, const char *more, size_t size);
void text_add_varint(Text *text, uint32_t number);
void text_add_number(Text *text, uint64_t number, unsigned base);

/* Each appends a path from the kernel, and is false if there is none. */
bool text_add_link(Text *text, const char *link);
bool text_add_descriptor(Text *text, int descriptor); /* AT_FDCWD for the working directory */
bool text_add_absolute(Text *text, int folder, const char *path);

/* What follows `prefix` in `text`, or NULL if it does not start so. */
const char *text_after(const char *text, const char *prefix);
bool text_equal(const char *left, const char *right);
const char *text_base_name(const char *path);

/* The length of the start of `text` that holds none of `separators`. */
size_t text_span(const char *text, const char *separators);

/* The value of the first entry that starts with `name_and_sign`, as in "HOME=", or NULL. */
const char *text_variable(char *const *environment, const char *name_and_sign);

#endif
