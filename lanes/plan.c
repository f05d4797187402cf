#include "lanes/plan.h"

#include <math.h>

typedef struct {
    const Manifest *manifest;
    const Dials *dials;
    Plan *plan;
    double budget;
} Planner;

typedef enum { BY_SCORE, BY_DENSITY, BY_STALENESS } Order;

static int compare_ids(gconstpointer left, gconstpointer right)
{
    return strcmp((*(const Candidate *const *)left)->id, (*(const Candidate *const *)right)->id);
}

static GPtrArray *pack(const Planner *planner, GPtrArray *candidates, guint count)
{
    GPtrArray *lanes = lanes_new(count, planner->manifest->every_lane);
    g_ptr_array_sort(candidates, compare_ids);
    lanes_pack(lanes, candidates, planner->dials, planner->budget);
    return lanes;
}

static double rank_of(const Planner *planner, const Bundle *bundle, Order order)
{
    double price = bundle->cost + bundle->first->start;
    if (order == BY_STALENESS) /* the seed decides among those of one second */
        return (double)(uint16_t)digest_mix_number(digest_text(bundle->first->id), planner->manifest->seed)
                       .low /
                   (UINT16_MAX + 1) -
               bundle->last_run;
    for (guint i = 0; order == BY_DENSITY && bundle->first->program && i < planner->plan->lanes->len; i++)
        price = MIN(price, lane_price(planner->plan->lanes->pdata[i], bundle));
    return order == BY_SCORE ? bundle->score : bundle->score / MAX(price, DBL_EPSILON);
}

/* What one order leaves unspent goes to the next. Leaves in `waiting` what has found no place. */
static void fill(Planner *planner, GPtrArray *waiting)
{
    const GPtrArray *lanes = planner->plan->lanes;
    double left = 0;
    double spent = 0;
    EACH_POINTER (const Lane, lane, lanes)
        left += MAX(planner->budget - lane->seconds, 0);
    const double quotas[] = {left * planner->dials->score_share,
                             left * (planner->dials->score_share + planner->dials->density_share), INFINITY};
    for (Order order = BY_SCORE; order <= BY_STALENESS; order++) {
        EACH_POINTER (Bundle, bundle, waiting)
            bundle->rank = rank_of(planner, bundle, order);
        bundles_sort(waiting);
        guint count = 0;
        EACH_POINTER (Bundle, bundle, waiting) {
            Lane *lane = lanes_find_room(lanes, bundle, planner->budget);
            /* The best test of all may take more than its order's share. */
            if (lane &&
                (spent + lane_price(lane, bundle) <= quotas[order] || (!bundle_index && order == BY_SCORE))) {
                spent += lane_price(lane, bundle);
                lane_add(lane, bundle);
            } else {
                waiting->pdata[count++] = bundle;
            }
        }
        g_ptr_array_set_size(waiting, (int)count);
    }
}

/* Packing it all afresh is usually more even, and may keep the budget where the first try did not. */
static bool try_to_pack(Planner *planner, GPtrArray *candidates, double longest)
{
    g_autoptr(GPtrArray) lanes = pack(planner, candidates, planner->plan->options.lanes);
    if (lanes_longest(lanes) > longest)
        return false;
    g_clear_pointer(&planner->plan->lanes, g_ptr_array_unref);
    planner->plan->lanes = g_steal_pointer(&lanes);
    return true;
}

static void choose(Planner *planner, GPtrArray *candidates)
{
    Plan *plan = planner->plan;
    g_autoptr(GPtrArray) bundles = bundles_make(candidates, 0);
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    EACH_POINTER (Bundle, bundle, bundles) {
        if (bundle->is_mandatory)
            g_ptr_array_extend(chosen, bundle->members, NULL, NULL);
        else
            g_ptr_array_add(waiting, bundle);
    }
    plan->lanes = pack(planner, chosen, plan->options.lanes);
    fill(planner, waiting);
    EACH_POINTER (const Bundle, bundle, waiting) {
        g_ptr_array_extend(plan->deferred, bundle->members, NULL, NULL);
        if (planner->manifest->every_lane + bundle->first->start + bundle->cost > planner->budget)
            g_ptr_array_extend(plan->unschedulable, bundle->members, NULL, NULL);
    }
    g_ptr_array_set_size(chosen, 0);
    EACH_POINTER (const Lane, lane, plan->lanes)
        g_ptr_array_extend(chosen, lane->tests, NULL, NULL);
    try_to_pack(planner, chosen, MIN(lanes_longest(plan->lanes), planner->budget));
}

static bool is_too_flaky(const Planner *planner, const Candidate *candidate)
{
    return planner->budget > 0 && candidate->flake_rate > planner->dials->flake_threshold &&
           !candidate->is_edited;
}

/* A repeat is another run of the command, which pays again for fixtures and starts. Without a budget there are
 * none. */
static void add_repeats(Planner *planner)
{
    EACH_POINTER (Lane, lane, planner->plan->lanes) {
        g_ptr_array_sort(lane->tests, compare_ids);
        EACH_POINTER (Candidate, test, lane->tests) {
            double price =
                floor(planner->dials->repeats) *
                (test->cost + test->start + (lane->repeats->len ? 0 : planner->manifest->every_lane));
            bool is_withheld = is_too_flaky(planner, test);
            bool is_repeated = test->flake_rate > 0 && planner->dials->repeats >= 1 && planner->budget > 0 &&
                               lane->seconds + price <= planner->budget;
            lane->seconds += is_withheld || is_repeated ? price : 0;
            if (is_repeated && !is_withheld)
                g_ptr_array_add(lane->repeats, test);
        }
    }
}

static guint count_needed_lanes(const Planner *planner, GPtrArray *candidates)
{
    guint fewest = 1;
    guint enough = MOST_LANES + 1;
    for (guint count = 1;
         fewest<enough; count = enough> MOST_LANES ? MIN(2 * count, MOST_LANES) : (fewest + enough) / 2) {
        g_autoptr(GPtrArray) lanes = pack(planner, candidates, count);
        if (lanes_longest(lanes) <= planner->budget)
            enough = count;
        else
            fewest = count + 1;
    }
    return enough > MOST_LANES ? 0 : enough;
}

Plan *plan_make(const Manifest *manifest, const GArray *candidates, PlanOptions options)
{
    Plan *plan = g_new(Plan, 1);
    *plan = (Plan){options, NULL, g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new(), 0};
    Planner planner = {manifest, &manifest->dials, plan, options.budget};
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    EACH (Candidate, candidate, candidates) {
        if (is_too_flaky(&planner, candidate))
            g_ptr_array_add(plan->withheld, candidate);
        if (!is_too_flaky(&planner, candidate) || options.is_full)
            g_ptr_array_add(wanted, candidate);
    }
    if (!try_to_pack(&planner, wanted, options.budget > 0 && !options.is_full ? options.budget : INFINITY))
        choose(&planner, wanted);
    add_repeats(&planner);
    plan->lanes_needed = options.is_full && options.budget > 0 ? count_needed_lanes(&planner, wanted) : 0;
    GPtrArray *lists[] = {plan->withheld, plan->deferred, plan->unschedulable};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_ptr_array_sort(lists[i], compare_ids);
    return plan;
}

void plan_free(Plan *plan)
{
    GPtrArray *lists[] = {plan->lanes, plan->withheld, plan->deferred, plan->unschedulable};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_ptr_array_unref(lists[i]);
    g_free(plan);
}
