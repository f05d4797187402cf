/*
 * How a test was started, by what and through what. analyze stores this as a key, and `reckon run` skips only
 * a process that has the key of a trace: not the same command inside another test, or with its output captured.
 */
#ifndef ANALYZER_LINEAGE_H
#define ANALYZER_LINEAGE_H

#include "analyzer/process.h"
#include "core/verify/world.h"

/* What a process hands down. All zeros stands for the parent of the first process. */
typedef struct {
    Digest digest;
    uint64_t streams[3];
    bool has_parent, is_make, is_runner;
} Lineage;

/* These need the process's START event, and a world with the first process's environment. */
Lineage lineage_next(const World *world, const Lineage *parent, const Process *process);
Digest lineage_key(const World *world, const Lineage *parent, const Process *process);

/* By the process's ancestors; DIGEST_UNKNOWN if one of them left no START. */
Digest lineage_key_in_tree(const World *world, const Process *process);

/* What the runner, and not the user's environment, decided about how a process starts. */
Digest lineage_hash_launch(const World *world, const Process *process);

/* As that of $(shell ...) is, by a pipe of make's own. Both are the streams of a launch. */
bool lineage_is_captured(const uint64_t *own, const uint64_t *parents);

#endif
