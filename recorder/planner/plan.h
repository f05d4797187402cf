/* Lays out the plan for one ELF file. */
#ifndef RECORDER_PLANNER_PLAN_H
#define RECORDER_PLANNER_PLAN_H

#include "core/base/settings.h"

/* The bytes of the plan, which the caller frees; NULL, with an error, if the file cannot be read.
 * A module of the project, which gets probes, has `settings`; for any other they are NULL. */
GByteArray *plan_make(const char *path, const Settings *settings, GError **error);

/* Whether the file at `path` is a plan that passes its checksum. */
bool plan_is_sound(const char *path);

#endif
