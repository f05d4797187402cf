/* Frameworks that a project makes itself: with the calls of rec.h, or by naming its cases in reckon.ini. */
#include "core/framework/framework.h"

static const MarkRule rec_marks[] = {
    {"rec_begin",
     .mark = {.boundary = DUMP__BOUNDARY__CASE_BEGINS, .skip = SKIP_BY_RETURN, .name = {{FROM_RDI}}}},
    {"rec_end", .mark = {.boundary = DUMP__BOUNDARY__CASE_ENDS, .fails = {{FROM_RDI}, 0, 1}}},
    {0}};

const Framework rec_framework = {"rec.h", .marks = rec_marks};

/* The planner gives this mark, with the function's name, to each function that the settings name. */
static const MarkRule pattern_marks[] = {{"", .mark = {.boundary = DUMP__BOUNDARY__CASE_BEGINS,
                                                       .skip = SKIP_BY_RETURN,
                                                       .wraps = true,
                                                       .name = {{FROM_PLAN}}}},
                                         {0}};

const Framework pattern_framework = {"reckon.ini", .marks = pattern_marks};
