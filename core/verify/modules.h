/* The world's ELF files: their images, their symbols, and the versions of facts about them. */
#ifndef CORE_VERIFY_MODULES_H
#define CORE_VERIFY_MODULES_H

#include "core/framework/framework.h"
#include "core/image/image.h"
#include "core/image/sources.h"
#include "core/verify/fact.h"
#include "core/verify/snapshot.h"

typedef struct {
    char *path; /* absolute */
    uint64_t identity;
    bool is_project;
    ElfFile *elf;         /* NULL if the file is gone, or is no module */
    GHashTable *exports;  /* a name to its ElfSymbol */
    GHashTable *imports;  /* the same; a program's copy of a library's data counts as imported */
    Image *image;         /* see module_image() */
    SourcePlace *sources; /* see module_sources() */
    bool wants_image, has_tried_image;
    GMutex lock; /* another thread may be reading the image */
    GHashTable *piece_counts;
} Module;

/* The module at a stored path. The world owns it, until modules_trim(). */
Module *modules_get(World *world, const char *subject);
void module_free(Module *module);

/* The linked image, or NULL if the module can only be compared as a whole. */
Image *module_image(World *world, Module *module);

/* Has other threads read its image meanwhile. False if that is already under way for as much as memory allows.
 */
bool modules_read_ahead(World *world, const char *subject);
void modules_stop_reading(World *world);

/* By atom of code. The module must have an image. */
const SourcePlace *module_sources(Module *module);

/* The name of the FACT_WATCHED for a data atom: its own, or one made from its content. The caller frees it. */
char *module_watch_name(Module *module, uint32_t index);

/* Whether the module has or imports some function of the framework. */
bool modules_use_framework(World *world, const char *subject, const Framework *framework);

/* Whether the images take so much memory that it is time for modules_trim(), which drops every module. */
bool modules_are_heavy(World *world);
bool modules_have_changed(World *world);
void modules_trim(World *world);

Digest modules_observe(World *world, FactKind kind, const char *subject, const char *name);

#endif
