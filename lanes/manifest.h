/* What main publishes for lanes to plan by. docs/history.md describes the file. */
#ifndef LANES_MANIFEST_H
#define LANES_MANIFEST_H

#include "core/base/dials.h"
#include "core/base/json.h"
#include "selector/selection.h"

enum { MANIFEST_VERSION = 1 };

/* A test, or a case of a program that can be split. Its texts belong to the manifest or the selection. */
typedef struct {
    const char *id;
    const char *program; /* the test that it is a case of, or NULL */
    const char *with;    /* the same for cases that depend on each other, or NULL */
    double cost;         /* calibrated */
    double start;        /* likewise, of its program */
    double score, flake_rate;
    double last_run; /* seconds since 1970 */
    bool is_mandatory, is_edited;
} Candidate;

typedef struct {
    json_t *document;
    Dials dials;
    uint64_t time, seed;
    double pace;       /* seconds spent for each second of cost */
    double every_lane; /* the calibrated cost of what no lane can leave out */
    double usual_cost;
    GArray *tests;        /* Candidate */
    GHashTable *by_id;    /* into `tests` */
    GHashTable *programs; /* a test that can be split to the list of its Candidates */
    GHashTable *shared;   /* the set of the tests that run in every lane */
} Manifest;

/* From publish.c: that of a store as of `now`. NULL, with an error, if the aliases cannot be read. */
Manifest *manifest_make(const Selection *selection, uint64_t now, GError **error);

/* It takes over the document. NULL, with ERROR_DAMAGED or ERROR_NEWER and `name`, unless all of it is sound. */
Manifest *manifest_parse(json_t *document, const char *name, GError **error);

/*
 * Reads a file or, in a folder, the newest that is not later than the project's commit. NULL on an error: that
 * is ERROR_MISSING if the folder has none, and ERROR_FAILED if the path cannot be read.
 */
Manifest *manifest_read(const Project *project, const char *path, GError **error);

/* Writes a file whole or not at all; in a folder, one that is named by its time. Returns its path, or NULL. */
char *manifest_write(const Manifest *manifest, const char *path, GError **error);

void manifest_free(Manifest *manifest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Manifest, manifest_free)

#endif
