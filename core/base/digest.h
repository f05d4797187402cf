/* 128-bit hashes. All zeros stands for a version that is not known, and equals nothing. */
#ifndef CORE_BASE_DIGEST_H
#define CORE_BASE_DIGEST_H

#include "core/base/base.h"

typedef struct {
    uint64_t low, high;
} Digest;

#define DIGEST_UNKNOWN ((Digest){0, 0})

Digest digest_bytes(const void *bytes, size_t size);
Digest digest_text(const char *text);

/* As digest_bytes(), but equal for two checkouts that each hold their own `root`. */
Digest digest_rooted(const void *bytes, size_t size, const char *root);

/* These depend on the order of what is mixed in. */
Digest digest_mix(Digest digest, Digest next);
Digest digest_mix_number(Digest digest, uint64_t number);
Digest digest_mix_text(Digest digest, const char *text);

/* This does not. */
Digest digest_add(Digest sum, Digest next);

bool digest_known(Digest digest);
bool digest_same(Digest left, Digest right);

/* The content of a regular file, or DIGEST_UNKNOWN if it cannot be read. */
Digest digest_file(const char *path);

#endif
