/* Which instructions can make way for a jump to a stub. */
#ifndef CORE_IMAGE_WINDOW_H
#define CORE_IMAGE_WINDOW_H

#include "core/image/image.h"

/*
 * The end of the shortest run of instructions from `start` that has room for a jump and reaches `reach`,
 * or 0 if they cannot be moved. Every path to `reach` then leads through `start`. The jump may also take
 * the padding after an instruction that ends the flow.
 */
uint64_t window_end(const Image *image, uint64_t start, uint64_t reach);

/* The start of the instruction before the one at `address` in the same atom, or 0. */
uint64_t window_previous_instruction(const Image *image, uint64_t address);

/* Whether the address that the instruction at `at` takes is never indexed, but only an argument of a call. */
bool window_only_passes_on(const Image *image, uint64_t at);

#endif
