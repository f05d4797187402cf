/* Finds a module's plan in the cache, and has the planner make it if it is not there. */
#ifndef RECORDER_PRELOAD_PLANS_H
#define RECORDER_PRELOAD_PLANS_H

#include "recorder/preload/system.h"
#include "schemas/plan_format.h"

typedef struct {
    const PlanHeader *header; /* NULL if there is no plan */
    size_t size;
} Plan;

/* A plan that passed its checksum, mapped until plan_release(). */
Plan plan_get(const char *path, const struct stat *status);
void plan_release(Plan plan);

static inline const void *plan_at(Plan plan, uint32_t offset)
{
    return (const char *)plan.header + offset;
}

#endif
