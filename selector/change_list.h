/* Lists of changed files. */
#ifndef SELECTOR_CHANGE_LIST_H
#define SELECTOR_CHANGE_LIST_H

#include "core/base/project.h"

/* Each adds absolute paths to a set, and is false, with a usage error, if it cannot. */

/* From a file, or standard input for "-", in any form that git prints or an editor saves. */
bool change_list_read(const Project *project, const char *file, GHashTable *paths, GError **error);

/* What differs between the working tree and the point where it left the commit `base`. */
bool change_list_since(const Project *project, const char *base, GHashTable *paths, GError **error);

#endif
