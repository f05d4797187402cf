/* Asks `reckon run` what to do. Without it, or on any error, everything runs. */
#ifndef RECORDER_PRELOAD_ASK_H
#define RECORDER_PRELOAD_ASK_H

#include "schemas/answer_format.h"

#include <stdbool.h>

/* At the start, before any code of the program has run. It does not return if the test is skipped. */
void ask_at_start(const char *program, char *const *arguments);

bool ask_skips_cases(void);

/* Sets `result` to what the case's function returned when it passed. */
bool ask_skips_case(const char *name, long *result);

/* The path to open in place of this one, which the program is about to open; usually the same. */
const char *ask_at_open(int folder, const char *path);

#endif
