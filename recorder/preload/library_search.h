/* The loader looked for the program's libraries before the recorder was there. This notes where. */
#ifndef RECORDER_PRELOAD_LIBRARY_SEARCH_H
#define RECORDER_PRELOAD_LIBRARY_SEARCH_H

#include <link.h>

void library_search_note(const struct link_map *program, const char *program_path, const char *library_path);

#endif
