/*
 * Works out what a function passes to those that it calls, by following its instructions. It knows only what
 * compilers use to fill a table on the stack: moves, sums, memcpy() and the stack protector. It is stuck at any
 * other instruction, at a branch, and at memory that is neither the function's frame nor constant.
 *
 * What the function is given, and what a call leaves in registers, is noise that is no address and no count.
 */
#ifndef CORE_IMAGE_MACHINE_H
#define CORE_IMAGE_MACHINE_H

#include "core/image/image.h"

typedef struct Machine Machine;

typedef enum { MACHINE_CALLS, MACHINE_RETURNS, MACHINE_IS_STUCK } MachineStop;

/* The linked image must outlive it. */
Machine *machine_new(const Image *image, const Atom *function);
void machine_free(Machine *machine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Machine, machine_free)

/* Goes on to the next stop. At a call it sets `callee` to a symbol. */
MachineStop machine_run(Machine *machine, const char **callee);

/* One of the first six, at a call. */
uint64_t machine_argument(const Machine *machine, unsigned index);

/* At the return: equal for two functions that combine the results of their calls alike. */
uint32_t machine_result(const Machine *machine);

/* False if the bytes are not known. Pointers hold addresses of the image. */
bool machine_read(const Machine *machine, uint64_t address, size_t size, void *bytes);

#endif
