/* Why a trace can be incomplete, in words. */
#ifndef CORE_VERIFY_CAUSES_H
#define CORE_VERIFY_CAUSES_H

#include "schemas/dump.pb-c.h"

typedef struct {
    const char *name, *cure;
} CauseWords;

/* Static text. A number from a damaged dump gets the words for that. */
CauseWords cause_words(Dump__Cause cause);

#endif
