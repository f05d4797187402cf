/* The dumps of one recorded command, linked into its process tree. */
#ifndef ANALYZER_RECORDING_H
#define ANALYZER_RECORDING_H

#include "analyzer/process.h"

typedef struct {
    GPtrArray *dumps;     /* paths */
    GPtrArray *processes; /* owned */
    GPtrArray *tops;      /* the first process, and any whose parent's dump is missing */
    Process *root;        /* NULL if its dump is missing */
    uint64_t start, end;  /* the times of the first and the last event */
    char *key;            /* identifies this set of dumps */
    bool is_half_removed; /* the store has it already */
} Recording;

/* Appends a Recording, not read yet, for each run with dumps in the folder. False if it cannot be listed. */
bool recordings_find(const char *folder, GPtrArray *recordings, GError **error);
void recording_free(Recording *recording);

/* Reads the dumps and links the processes. */
void recording_read(Recording *recording);

/* Frees what recording_read() took, and keeps only the paths of the dumps. */
void recording_shed(Recording *recording);

void recording_remove_dumps(const Recording *recording);

#endif
