/*
 * The run that this process belongs to. The first process works it out. Each exec hands it on in two
 * extra variables, which the child takes out again, so that a program sees the environment it was given.
 */
#ifndef RECORDER_PRELOAD_RUN_H
#define RECORDER_PRELOAD_RUN_H

#include "recorder/preload/text.h"
#include "schemas/dump_format.h"

#define PRELOAD_VARIABLE "LD_PRELOAD="

typedef struct {
    uint64_t id, parent, self; /* of the run, and of the parent's dump and this one */
    uint64_t pid;
    uint64_t asks;                              /* whether `reckon run` wants to be asked */
    const char *dumps, *cache, *root, *library; /* absolute */
    char **environment;                         /* the one that the process started with */
} Run;

extern Run run;

/* Fills in `run`, given the path by which librec.so was loaded. False if there is nowhere to write. */
bool run_join(char **environment, const char *library);

uint64_t run_new_id(void);

/* Appends the value of LINK_VARIABLE for the child `child`. */
void run_add_link(Text *text, uint64_t child);

/* Whether a value of LD_PRELOAD names librec.so. Appends the other libraries to `others`, if given. */
bool run_is_preloaded_by(const char *value, Text *others);

#endif
