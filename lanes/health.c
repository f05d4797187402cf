#include "lanes/health.h"

#include "core/base/moment.h"
#include "core/base/statistics.h"

/* The recent lanes that ran something, oldest first. */
static GPtrArray *find_lanes(const History *history, const Viewpoint *view)
{
    GPtrArray *lanes = g_ptr_array_new();
    EACH_POINTER (Batch, batch, history->batches)
        if (batch->lane.work > 0 && batch->lane.planned > 0 &&
            g_str_equal(batch->origin.variant, view->variant) &&
            days_between(batch->origin.time, view->now) <= view->dials->cost_days)
            g_ptr_array_add(lanes, batch);
    return lanes;
}

double health_pace(const History *history, const Viewpoint *view)
{
    const double most_off = 1000;
    g_autoptr(GPtrArray) lanes = find_lanes(history, view);
    g_autoptr(GArray) paces = numbers_new();
    EACH_POINTER (const Batch, batch, lanes)
        numbers_add(paces, batch->lane.spent / batch->lane.work);
    return lanes->len && lanes->len >= view->dials->calibration_lanes
               ? CLAMP(numbers_percentile(paces, 0.5), 1 / most_off, most_off)
               : 1;
}

/* A group is the lanes of one place, since main's machines and work differ from a pull request's. */
static void check_drift(const GPtrArray *lanes, const Dials *dials, GPtrArray *faults)
{
    for (Where where = WHERE_LOCAL; where <= WHERE_MAIN; where++) {
        g_autoptr(GArray) ratios = numbers_new();
        EACH_POINTER (const Batch, batch, lanes)
            if (batch->origin.where == where)
                numbers_add(ratios, batch->lane.spent / batch->lane.planned);
        double ratio = numbers_percentile(ratios, dials->cost_percentile);
        if (ratios->len && (ratio > dials->drift_factor || ratio * dials->drift_factor < 1))
            g_ptr_array_add(
                faults, g_strdup_printf("%s lanes take %.2f times what was planned", where_name(where), ratio));
    }
}

GPtrArray *health_find_faults(const History *history, const Viewpoint *view, double fixed_cost)
{
    const Dials *dials = view->dials;
    GPtrArray *faults = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) lanes = find_lanes(history, view);
    g_autoptr(GArray) unschedulable = numbers_new();
    const LaneRun *latest = NULL;
    guint overruns = 0;
    EACH_POINTER (const Batch, batch, lanes) {
        const LaneRun *lane = &batch->lane;
        if (lane->budget <= 0)
            continue;
        overruns += lane->spent > lane->budget && lane->planned <= lane->budget;
        numbers_add(unschedulable, lane->unschedulable);
        latest = lane;
    }
    guint count = unschedulable->len;
    unschedulable->len -= count > 0;
    double usual = numbers_percentile(unschedulable, 0.5);
    if (count > 1 && latest && latest->unschedulable >= dials->unschedulable_factor * usual &&
        latest->unschedulable >= usual + dials->unschedulable_growth)
        g_ptr_array_add(
            faults, g_strdup_printf("%u tests fit no lane, where %.0f did not", latest->unschedulable, usual));
    if (latest && fixed_cost > latest->budget)
        g_ptr_array_add(faults,
                        g_strdup_printf("fixtures and a program's start take %.1f s of a budget of %.1f s",
                                        fixed_cost, latest->budget));
    if (count >= dials->overrun_lanes && overruns > dials->overrun_share * count)
        g_ptr_array_add(
            faults,
            g_strdup_printf("%u of %u lanes overran a budget that they were planned to keep", overruns, count));
    check_drift(lanes, dials, faults);
    return faults;
}
