/* Cuts the process's time at a boundary, and writes down what happened since the last one. */
#ifndef RECORDER_PRELOAD_CUT_H
#define RECORDER_PRELOAD_CUT_H

#include "schemas/dump.pb-c.h"

#include <stdbool.h>

typedef struct {
    Dump__Boundary boundary;
    unsigned framework;
    const char *name; /* or NULL */
    uint64_t address;
} Cut;

/* Does nothing in a forked child, whose work belongs to the case that forked it. */
void cut_here(Cut cut);

/* Adds a Sign to the next cut. */
void cut_add_sign(Dump__Sign sign);

/* The Signs since the last cut, which are then forgotten. */
unsigned cut_take_signs(void);

/* Whether some case or suite has begun. */
bool cut_has_begun(void);

/* Whether a case has begun and not ended. */
bool cut_is_in_case(void);

/* From now on no cut is made: a sandbox might punish its system calls. */
void cut_stop(void);

#endif
