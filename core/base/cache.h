/* The user's cache, with plans and copies of modules. Whatever is missing from it is made again, or done
 * without. */
#ifndef CORE_BASE_CACHE_H
#define CORE_BASE_CACHE_H

#include <stddef.h>

#define COPY_SUFFIX ".module"

/* The folder that the preload would choose here; NULL if it is missing or not private. The caller frees it. */
char *cache_folder(void);

/* Call it after adding a file. Now and then it removes those that were used longest ago. */
void cache_keep_bounded(const char *folder, size_t added);

#endif
