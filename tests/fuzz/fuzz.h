/* What the fuzz targets share. tests/fuzz/run starts each in a project that tests/fuzz/seed has recorded. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <stdint.h>
#include <unistd.h>

#include "core/base/project.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Writes the bytes to a file of that name in the scratch folder. The caller frees the path. */
static inline char *fuzz_write(const char *name, const void *bytes, size_t size)
{
    char *path = g_build_filename(g_getenv("FUZZ_SCRATCH"), name, NULL);
    unlink(path);
    g_assert(g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    return path;
}

#endif
