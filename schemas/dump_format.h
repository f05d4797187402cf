/* What the writer and the readers of dumps agree on beyond dump.proto. Needs no library. */
#ifndef SCHEMAS_DUMP_FORMAT_H
#define SCHEMAS_DUMP_FORMAT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

#ifndef __clang_analyzer__ /* it takes xxHash's own test for NULL as a sign that we pass one */
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

#include "schemas/dump.pb-c.h"

#define DUMP_VERSION 1
#define DUMP_PAGE 4096
#define DUMP_SUFFIX ".dump"
#define DUMP_FOLDER "dumps"
#define SECRET_MARK "<secret>" /* stands for a secret in a command line */
#define SETTINGS_FILE "reckon.ini"

/* Hands a run on to a child, which removes it. `reckon run` sets it to the folder of its dumps and its socket.
 */
#define LINK_VARIABLE "REC_LINK="

/* The .gitignore of a folder that reckon writes to. It leaves the user's own files visible. */
#define IGNORE_FILE_HEAD "# Written by reckon.\n/.gitignore\n"

/* A stream is a hash of its device and inode, with one of these in the low bits. */
enum {
    STREAM_QUIET = 0 /* closed, a terminal or the null device */,
    STREAM_PIPE,
    STREAM_OTHER,
    STREAM_KIND = 3
};

/* variable_hash() gives neither of these for an ordinary value. */
enum { VARIABLE_UNSET = 0, VARIABLE_SECRET = 1 };

static inline uint64_t nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * 1000000000U + (uint64_t)time.tv_nsec;
}

/* Differs whenever the file was replaced or written to. */
static inline uint64_t file_identity(const struct stat *status)
{
    const uint64_t parts[] = {status->st_dev, status->st_ino, (uint64_t)status->st_size,
                              nanoseconds(status->st_mtim), nanoseconds(status->st_ctim)};
    return XXH64(parts, sizeof parts, 0);
}

static inline bool name_has_word_at(const char *name, size_t length, size_t at, const char *word)
{
    for (; *word; word++, at++) {
        bool separator = at == length || name[at] == '_';
        if (*word == '$')
            return separator || ((name[at] & ~0x20) == 'S' && (at + 1 == length || name[at + 1] == '_'));
        if (at == length || (name[at] & ~0x20) != *word)
            return false;
    }
    return true;
}

static inline bool name_suggests_secret(const char *name, size_t length)
{
    /* $ ends a word, in the singular or the plural: KEYBOARD and TOKENIZER are no secrets. */
    static const char words[][11] = {"TOKEN$",     "KEY$",  "SECRET",     "PASSW",
                                     "PASSPHRASE", "PASS$", "CREDENTIAL", "AUTH$"};
    const uint32_t initials = 1 << ('T' & 31) | 1 << ('K' & 31) | 1 << ('S' & 31) | 1 << ('P' & 31) |
                              1 << ('C' & 31) | 1 << ('A' & 31);
    for (size_t at = 0; at < length; at++)
        for (size_t i = 0; initials >> (name[at] & 31) & 1 && i < sizeof words / sizeof *words; i++)
            if ((name[at] & ~0x20) == words[i][0] && name_has_word_at(name, length, at, words[i]))
                return true;
    return false;
}

/* A value of under four bytes is a switch, such as USE_AUTH=0. */
static inline bool variable_is_secret(const char *name, size_t name_length, const char *value)
{
    return value[0] && value[1] && value[2] && value[3] && name_suggests_secret(name, name_length);
}

/* Stands for a variable's name in a CUT. */
static inline uint32_t variable_key(const char *name, size_t length)
{
    return (uint32_t)XXH64(name, length, 0) | 1;
}

/* All that is ever kept of a variable's value. It is equal for two checkouts that each hold their own `root`.
 */
static inline uint64_t variable_hash(const char *name, size_t name_length, const char *value, const char *root)
{
    if (variable_is_secret(name, name_length, value))
        return VARIABLE_SECRET;
    size_t root_length = strlen(root);
    const char *end = value + strlen(value);
    uint64_t hash = 0;
    for (const char *at = value; root_length > 1 && at + root_length <= end; at++) {
        if (at[0] == '/' && at[1] == root[1] && !memcmp(at, root, root_length)) {
            hash = XXH64(value, (size_t)(at - value), hash);
            value = at + root_length;
            at = value - 1;
        }
    }
    return XXH64(value, (size_t)(end - value), hash) | 2;
}

#endif
