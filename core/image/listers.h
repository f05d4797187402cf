/*
 * Functions that list cases, one call for each: `g_test_add_func("/a", test_a)`, `RUN_TEST(test_a)`. Adding a
 * case changes one, and every case runs after it. So such a function is hashed as its entries and the rest.
 */
#ifndef CORE_IMAGE_LISTERS_H
#define CORE_IMAGE_LISTERS_H

#include "core/base/settings.h"
#include "core/framework/framework.h"
#include "core/image/image.h"

/* A call, with the loads of its arguments. */
typedef struct {
    uint64_t hash; /* also of its place among the rest */
    char *name;    /* of the case */
    uint64_t start, end;
} ListerEntry;

typedef struct {
    Digest rest;
    GArray *entries; /* in order; never empty */
} Lister;

/* NULL if the atom of the linked image lists none of the framework's cases. The caller frees it. */
Lister *lister_read(Image *image, uint32_t index, const Framework *framework, const Settings *settings);
void lister_free(Lister *lister);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lister, lister_free)

#endif
