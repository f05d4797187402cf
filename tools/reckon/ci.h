/* What the variables of GitHub Actions and GitLab CI say. */
#ifndef TOOLS_RECKON_CI_H
#define TOOLS_RECKON_CI_H

#include <stdbool.h>

bool ci_is_on_default_branch(void);

#endif
