/* What the variables of GitHub Actions and GitLab CI say about a job. */
#ifndef CORE_HISTORY_CI_H
#define CORE_HISTORY_CI_H

#include "core/base/base.h"

bool ci_is_running(void);
bool ci_is_on_default_branch(void);

/* Each is "" if it is not known. */
const char *ci_branch(void);
const char *ci_commit(void);

/* Of the pull or merge request. The caller frees it. */
char *ci_description(void);

#endif
