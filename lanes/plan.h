/* Which test runs in which lane: a pure function of the manifest, the candidates and the options. */
#ifndef LANES_PLAN_H
#define LANES_PLAN_H

#include "lanes/packing.h"

enum { PLAN_VERSION = 1, MOST_LANES = 1000 };

typedef struct {
    guint lanes;
    double budget; /* 0 if there is none */
    bool is_full;
} PlanOptions;

typedef struct {
    PlanOptions options;
    GPtrArray *lanes;
    GPtrArray *withheld; /* a full plan has them in its lanes too, where they fail nothing */
    GPtrArray *deferred;
    GPtrArray *unschedulable; /* the part of `deferred` that would fit no lane even alone */
    guint lanes_needed;       /* for a full plan to keep its budget; 0 if no number would */
} Plan;

Plan *plan_make(const Manifest *manifest, const GArray *candidates, PlanOptions options);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

/* From plan_file.c: the plan as `plan --json` prints it and lanes read it. */
json_t *plan_json(const Plan *plan, const Manifest *manifest);

/* NULL, with a usage error that gives the position, unless all of the file is sound. */
json_t *plan_read(const char *path, GError **error);

#endif
