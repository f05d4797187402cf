/*
 * Tables that describe one case in each entry. Adding a case changes the table and the function that hands it
 * to the framework, and every case runs after that. So for a program that is split into cases, each case
 * depends on its own entry, and all of them on the rest. The image owns it all.
 */
#ifndef CORE_IMAGE_CASE_TABLES_H
#define CORE_IMAGE_CASE_TABLES_H

#include "core/framework/framework.h"
#include "core/image/image.h"

typedef struct {
    char *name; /* of the case */
    Digest version;
    GArray *leads_to; /* uint32_t: atoms */
} TableEntry;

struct CaseTables {
    const Framework *framework;
    GPtrArray *entries; /* in order; no two have one name */
    GHashTable *by_name;
    GArray *atoms; /* uint32_t: the tables, the descriptions in them, and the functions that hand them over */
    Digest rest;
};

/* NULL if the image has no entry for that case. */
const TableEntry *case_tables_entry(const Image *image, const char *name);

#endif
