/* A copy of the root with what the build has made, and without the sources. */
#ifndef TOOLS_RECKON_CHECKS_BARE_ROOT_H
#define TOOLS_RECKON_CHECKS_BARE_ROOT_H

#include "core/base/project.h"

/* `sources` is the set of absolute paths to leave out. Every folder is there; object files are not. */
bool bare_root_make(const Project *project, GHashTable *sources, const char *copy, GError **error);

#endif
