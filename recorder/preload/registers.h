/* The program's state at a hook, as entry.S pushes it. Changes take effect when the observer returns. */
#ifndef RECORDER_PRELOAD_REGISTERS_H
#define RECORDER_PRELOAD_REGISTERS_H

#include <stdint.h>

typedef struct {
    long rax, rdi, rsi, rdx, rcx, r8, r9, r10, r11, flags, rbp;
    const uint8_t *stub; /* where it goes on */
    long red_zone[16];
    long stack[3];
} Registers;

#endif
