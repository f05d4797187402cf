/* The globals of a project: writable data that one case can leave changed for another. */
#ifndef CORE_IMAGE_GLOBALS_H
#define CORE_IMAGE_GLOBALS_H

#include "core/base/settings.h"
#include "core/image/image.h"

enum {
    GLOBAL_READ = 1,
    GLOBAL_WRITTEN = 2,
    GLOBAL_ADDRESSED = 4,       /* which allows both */
    GLOBAL_SIZE_LIMIT = 1 << 16 /* a larger one is not compared at each cut, and is treated like the heap */
};

/* Stands for all the thread-locals of the project, which are treated like the heap too. */
#define THREAD_LOCALS "thread-local data"

/* The PlanRanges that the recorder compares. The file's symbols must have been read. The caller frees them. */
GArray *globals_find_ranges(const ElfFile *file, const Settings *settings);

/*
 * The name by which every module knows a data atom or an import; NULL if it is constant, or the state of a
 * framework or of the runtime. The image owns it.
 */
const char *global_name(const Image *image, const Atom *atom, const Settings *settings);

/* What a reference does to its target, in GLOBAL_ bits. */
unsigned global_use(const Image *image, const Reference *reference);

bool globals_has_thread_locals(const ElfFile *file, const Settings *settings);

#endif
