/* Asks git. */
#ifndef CORE_BASE_GIT_H
#define CORE_BASE_GIT_H

#include "core/base/base.h"

/* What git prints for the arguments, less the last line's end. The caller frees it. NULL unless git exits 0. */
char *git_text(const char *folder, const char *const *arguments, GError **error);

/* The full hash of a commit that the user has named, or NULL. The caller frees it. */
char *git_commit(const char *folder, const char *name);

#endif
