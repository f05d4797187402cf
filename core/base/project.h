/* Where the project is: its root, its build folders, its store and its settings. */
#ifndef CORE_BASE_PROJECT_H
#define CORE_BASE_PROJECT_H

#include "core/base/settings.h"

typedef struct {
    char *root;  /* absolute, with no link in it */
    char *store; /* absolute */
    Settings *settings;
    GPtrArray *folders; /* char *: the root first, then build and source folders outside it */
} Project;

/* NULL arguments take their defaults. NULL, with a usage error, if the root or the settings are bad. */
Project *project_open(const char *root, const char *store, const char *config, GError **error);
void project_free(Project *project);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Project, project_free)

/* Paths given to these are absolute and resolved. */
void project_add_folder(Project *project, const char *folder);
bool project_contains(const Project *project, const char *path);

/* As project_contains(), but a module in a build folder outside the root also makes that folder known. */
bool project_owns_module(Project *project, const char *path);

/* A path as it is stored: relative to the root if it is in one of the project's folders. The result lasts as
 * long as `path`. */
const char *project_relative(const Project *project, const char *path);
char *project_absolute(const Project *project, const char *stored);

/* Whether reckon wrote it: a dump, the store, their .gitignore, or a folder that holds only such files. */
bool project_is_own_file(const Project *project, const char *path);

/* What follows `folder` and its slash in `path`; "" for the folder itself; NULL if it is not inside. */
const char *path_inside(const char *folder, const char *path);
const char *path_base_name(const char *path);

/* Under /proc or /sys, where size and times say nothing about content. */
bool path_is_kernel_made(const char *path);

/* Whether the extension, dot included, is in a list separated by spaces. */
bool path_has_extension(const char *path, const char *extensions);

/* The nearest folder at or above `folder` that holds `name`, or NULL. The caller frees it. */
char *path_find_upwards(const char *folder, const char *name);

/* Removes a folder that reckon made, with all that is in it. It follows no link. */
void path_remove_all(const char *folder);

/* The path with every link resolved, as far as it exists. The caller frees it. */
char *path_resolve(const char *path, const char *base);

#endif
