#include "core/base/statistics.h"

#include <math.h>

GArray *numbers_new(void)
{
    return g_array_new(false, false, sizeof(double));
}

void numbers_add(GArray *numbers, double number)
{
    g_array_append_val(numbers, number);
}

static int compare_numbers(gconstpointer left, gconstpointer right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

double numbers_percentile(GArray *numbers, double share)
{
    g_array_sort(numbers, compare_numbers);
    guint rank = (guint)MAX(ceil(numbers->len * share - 1e-9), 1);
    return numbers->len ? g_array_index(numbers, double, rank - 1) : 0;
}
