/* Boundaries for frameworks that have no function of their own to mark, and are handed each case's functions.
 */
#ifndef RECORDER_PRELOAD_CALLBACKS_H
#define RECORDER_PRELOAD_CALLBACKS_H

#include <stdint.h>

/*
 * Replaces the pointers to a case's set-up, body and tear-down, where they are not NULL, by ones to stand-ins
 * that cut around them. Those take two arguments at most. `skip` is the framework's function to skip, or 0.
 */
void callbacks_wrap(long *const places[3], const char *name, unsigned framework, uintptr_t skip);

/* A case's body that only calls `skip`. */
long callbacks_skipper(uintptr_t skip);

#endif
