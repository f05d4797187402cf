#include "core/base/digest.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

Digest digest_bytes(const void *bytes, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(bytes ? bytes : "", bytes ? size : 0);
    return (Digest){hash.low64, hash.high64};
}

Digest digest_text(const char *text)
{
    return digest_bytes(text, strlen(text));
}

Digest digest_rooted(const void *bytes, size_t size, const char *root)
{
    size_t root_length = strlen(root);
    const char *rest = bytes;
    const char *end = rest + size;
    const char *found = NULL;
    Digest before = DIGEST_UNKNOWN;
    while (root_length > 1 && rest < end && (found = memmem(rest, (size_t)(end - rest), root, root_length))) {
        before = digest_mix(before, digest_bytes(rest, (size_t)(found - rest)));
        rest = found + root_length;
    }
    Digest last = digest_bytes(rest, (size_t)(end - rest));
    return digest_known(before) ? digest_mix(before, last) : last;
}

Digest digest_mix(Digest digest, Digest next)
{
    const Digest pair[] = {digest, next};
    return digest_bytes(pair, sizeof pair);
}

Digest digest_mix_number(Digest digest, uint64_t number)
{
    return digest_mix(digest, (Digest){number, 0});
}

Digest digest_mix_text(Digest digest, const char *text)
{
    return digest_mix(digest, digest_text(text));
}

Digest digest_add(Digest sum, Digest next)
{
    return (Digest){sum.low + next.low, sum.high + next.high};
}

bool digest_known(Digest digest)
{
    return digest.low || digest.high;
}

bool digest_same(Digest left, Digest right)
{
    return digest_known(left) && left.low == right.low && left.high == right.high;
}

Digest digest_file(const char *path)
{
    enum { LARGEST_WITHOUT_SIZE = 64 << 20 }; /* some files under /proc have no end */
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return DIGEST_UNKNOWN;
    XXH3_state_t state;
    XXH3_128bits_reset(&state);
    char block[1 << 16];
    ssize_t count = 0;
    struct stat status;
    int64_t left = LARGEST_WITHOUT_SIZE + (fstat(file, &status) || !status.st_blocks ? 0 : status.st_size);
    while ((count = TEMP_FAILURE_RETRY(read(file, block, sizeof block))) > 0 && (left -= count) >= 0)
        XXH3_128bits_update(&state, block, (size_t)count);
    close(file);
    XXH128_hash_t hash = XXH3_128bits_digest(&state);
    return count ? DIGEST_UNKNOWN : (Digest){hash.low64, hash.high64};
}
