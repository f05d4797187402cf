/* Decides about one test, by the best of its traces. */
#ifndef SELECTOR_DECIDE_H
#define SELECTOR_DECIDE_H

#include "selector/rules.h"

/* The caller frees the result. */
Decision *decide_test(const Rules *rules, const Upcoming *test);

#endif
