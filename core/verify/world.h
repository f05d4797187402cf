/*
 * The project and the machine as they are now. Recording and selecting both take their versions from here,
 * so they cannot disagree. Each file is looked at once: a world is a snapshot for one command.
 */
#ifndef CORE_VERIFY_WORLD_H
#define CORE_VERIFY_WORLD_H

#include "core/verify/fact.h"
#include "core/verify/snapshot.h"

World *world_new(Project *project);
void world_free(World *world);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(World, world_free)

/* It takes over the table. */
void world_set_environment(World *world, GHashTable *environment);

/* Begins a new snapshot. True if a module has changed, and then all Modules are gone. */
bool world_look_again(World *world);

/* From now on the two share their Modules, as far as the files are still the same. */
void world_borrow_modules(World *world, World *other);

/* The version that a thing has now; DIGEST_UNKNOWN if it is gone or unreadable, where that is no version. */
Digest world_observe(World *world, FactKind kind, const char *subject, const char *name);
bool world_holds(World *world, const Fact *fact);

/* The version of a FACT_SIZE or FACT_KIND, from what a lookup saw. */
Digest world_status_version(FactKind kind, uint32_t mode, uint64_t size);

/* The set of words in a text file, by its stored path; empty for any other file. The world owns it. */
GHashTable *world_words(World *world, const char *subject);

/* False for the variables of the shell, of make and of reckon, and for those that the settings ignore. */
bool world_variable_counts(const World *world, const char *name);

void world_remember_digest(World *world, uint64_t identity, Digest digest);

#endif
