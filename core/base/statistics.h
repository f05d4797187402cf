/* Lists of measurements. */
#ifndef CORE_BASE_STATISTICS_H
#define CORE_BASE_STATISTICS_H

#include "core/base/base.h"

GArray *numbers_new(void);
void numbers_add(GArray *numbers, double number);

/* The least of them that this share of them does not exceed; 0 if there are none. It sorts them. */
double numbers_percentile(GArray *numbers, double share);

#endif
