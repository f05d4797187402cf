#include "recorder/preload/text.h"

#include <linux/limits.h>

void text_init(Text *text)
{
    text_use(text, text->first, sizeof text->first);
}

void text_use(Text *text, char *buffer, size_t size)
{
    text->bytes = buffer;
    text->capacity = size;
    text->mapped = text->broken = false;
    text_cut(text, 0);
}

void text_free(Text *text)
{
    if (text->mapped)
        SYS(SYS_munmap, text->bytes, text->capacity);
}

void text_cut(Text *text, size_t length)
{
    text->length = length;
    text->bytes[length] = '\0';
}

static bool make_room(Text *text, size_t size)
{
    if (text->broken || size < text->capacity - text->length)
        return !text->broken;
    size_t capacity = round_to_pages(2 * (text->length + size));
    char *bytes = system_map(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    text->broken = !bytes;
    if (!bytes)
        return false;
    memcpy(bytes, text->bytes, text->length + 1);
    text_free(text);
    text->bytes = bytes;
    text->capacity = capacity;
    text->mapped = true;
    return true;
}

void text_add_bytes(Text *text, const char *more, size_t size)
{
    if (!make_room(text, size))
        return;
    memcpy(text->bytes + text->length, more, size);
    text_cut(text, text->length + size);
}

void text_add(Text *text, const char *more)
{
    text_add_bytes(text, more, strlen(more));
}

void text_add_varint(Text *text, uint32_t number)
{
    if (!make_room(text, 5))
        return;
    for (; number > 0x7f; number >>= 7)
        text->bytes[text->length++] = (char)(number | 0x80);
    text->bytes[text->length] = (char)number;
    text_cut(text, text->length + 1);
}

void text_add_number(Text *text, uint64_t number, unsigned base)
{
    char digits[20];
    size_t first = sizeof digits;
    do {
        digits[--first] = "0123456789abcdef"[number % base];
        number /= base;
    } while (number);
    text_add_bytes(text, digits + first, sizeof digits - first);
}

/* Asks the kernel for a link's target or, without a link, the working directory. */
static bool add_kernel_path(Text *text, const char *link)
{
    size_t start = text->length;
    for (size_t wanted = 64; wanted <= PATH_MAX && make_room(text, wanted); wanted *= 64) {
        size_t room = text->capacity - start - 1;
        char *end = text->bytes + start;
        long length = link ? SYS(SYS_readlink, link, end, room) : SYS(SYS_getcwd, end, room) - 1;
        if (length > 0 && (size_t)length < room && *end == '/') {
            text_cut(text, start + (size_t)length);
            return true;
        }
        text_cut(text, start);
        if (length != -ERANGE - 1 && (size_t)length != room)
            break;
    }
    return false;
}

bool text_add_link(Text *text, const char *link)
{
    return add_kernel_path(text, link);
}

bool text_add_descriptor(Text *text, int descriptor)
{
    if (descriptor == AT_FDCWD)
        return add_kernel_path(text, NULL);
    TEXT(link);
    text_add(&link, "/proc/thread-self/fd/");
    text_add_number(&link, (unsigned)descriptor, 10);
    return add_kernel_path(text, link.bytes);
}

bool text_add_absolute(Text *text, int folder, const char *path)
{
    if (*path != '/') {
        if (!text_add_descriptor(text, folder))
            return false;
        if (*path)
            text_add(text, "/");
    }
    text_add(text, path);
    return !text->broken;
}

const char *text_after(const char *text, const char *prefix)
{
    for (; *prefix; text++, prefix++)
        if (*text != *prefix)
            return NULL;
    return text;
}

bool text_equal(const char *left, const char *right)
{
    const char *rest = text_after(left, right);
    return rest && !*rest;
}

const char *text_base_name(const char *path)
{
    const char *name = path;
    for (; *path; path++)
        if (*path == '/')
            name = path + 1;
    return name;
}

size_t text_span(const char *text, const char *separators)
{
    for (size_t length = 0;; length++) {
        if (!text[length])
            return length;
        for (const char *separator = separators; *separator; separator++)
            if (text[length] == *separator)
                return length;
    }
}

const char *text_variable(char *const *environment, const char *name_and_sign)
{
    const char *value = NULL;
    for (; !value && *environment; environment++)
        value = text_after(*environment, name_and_sign);
    return value;
}
