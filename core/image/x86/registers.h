/* Questions about what instructions do with registers, which need capstone's full decoding. */
#ifndef CORE_IMAGE_X86_REGISTERS_H
#define CORE_IMAGE_X86_REGISTERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One function's bytes, and the address of the first. */
typedef struct {
    const uint8_t *bytes;
    uint64_t start, size;
} X86Code;

/*
 * Whether the address that the instruction at `at` takes is only ever passed on, stored, compared or followed
 * as it is. Such an address is a pointer of the source program. Any other may be one that the compiler has
 * biased, so as to add an index to it. False when in doubt.
 */
bool x86_address_is_pointer(X86Code code, uint64_t at);

/* Whether the function may use its third argument. True when in doubt. */
bool x86_uses_third_argument(X86Code code);

/* Whether the instruction at `at` may change %rax. True when in doubt. */
bool x86_writes_rax(X86Code code, uint64_t at);

#endif
