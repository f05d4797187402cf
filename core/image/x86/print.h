/* Instructions as text. */
#ifndef CORE_IMAGE_X86_PRINT_H
#define CORE_IMAGE_X86_PRINT_H

#include <stddef.h>
#include <stdint.h>

/* In AT&T's syntax, as if it lay at `address`. The caller frees it. */
char *x86_print(const uint8_t *code, size_t size, uint64_t address);

#endif
