/* Files that people write. */
#ifndef CORE_BASE_TEXT_FILE_H
#define CORE_BASE_TEXT_FILE_H

#include "core/base/base.h"

/*
 * The content of `path`, or of standard input for "-", without a byte order mark; one that says UTF-16 has
 * it converted. The caller frees it. NULL, with a usage error, if it is unreadable or larger than 64 MB.
 */
GString *text_file_read(const char *path, GError **error);
GString *text_file_read_up_to(const char *path, size_t limit, GError **error);

/* The same as one string, whose lines end in \n however they were saved. A NUL is an error. */
char *text_file_read_lines(const char *path, GError **error);

/* The content of a file that a tool wrote, or NULL if it cannot be read. The caller frees it. */
char *text_file_load(const char *path);

#endif
