/* Users' text, as it may stand in a page. The caller frees the results. */
#ifndef CORE_BASE_MARKUP_H
#define CORE_BASE_MARKUP_H

#include "core/base/base.h"

/* Valid UTF-8 on one line. */
char *markup_line(const char *text);

/* A code span, inside which nothing is a link, a mention or a tag. Not for a table's cell. */
char *markdown_code(const char *text);

#endif
