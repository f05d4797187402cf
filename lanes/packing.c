#include "lanes/packing.h"

static void bundle_free(gpointer bundle)
{
    g_ptr_array_unref(((Bundle *)bundle)->members);
    g_free(bundle);
}

static void bundle_add(Bundle *bundle, const Candidate *candidate)
{
    g_ptr_array_add(bundle->members, (gpointer)candidate);
    bundle->cost += candidate->cost;
    bundle->score = MAX(bundle->score, candidate->score);
    bundle->last_run = MIN(bundle->last_run, candidate->last_run);
    bundle->is_mandatory |= candidate->is_mandatory;
}

GPtrArray *bundles_make(const GPtrArray *candidates, double whole_below)
{
    g_autoptr(GHashTable) costs = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    EACH_POINTER (const Candidate, candidate, candidates) {
        if (candidate->program && !g_hash_table_contains(costs, candidate->program))
            g_hash_table_insert(costs, (gpointer)candidate->program, g_new0(double, 1));
        if (candidate->program)
            *(double *)g_hash_table_lookup(costs, candidate->program) += candidate->cost;
    }
    GPtrArray *bundles = g_ptr_array_new_with_free_func(bundle_free);
    g_autoptr(GHashTable) by_key = table_new(NULL);
    EACH_POINTER (const Candidate, candidate, candidates) {
        bool is_small =
            candidate->program && *(double *)g_hash_table_lookup(costs, candidate->program) < whole_below;
        g_autofree char *key =
            candidate->program && (is_small || candidate->with)
                ? g_strconcat(candidate->program, "\n", is_small ? "" : candidate->with, NULL)
                : NULL;
        Bundle *bundle = key ? g_hash_table_lookup(by_key, key) : NULL;
        if (!bundle) {
            bundle = g_new(Bundle, 1);
            *bundle = (Bundle){g_ptr_array_new(), candidate, .last_run = candidate->last_run};
            g_ptr_array_add(bundles, bundle);
        }
        if (key)
            g_hash_table_insert(by_key, g_steal_pointer(&key), bundle);
        bundle_add(bundle, candidate);
    }
    return bundles;
}

static int compare_bundles(gconstpointer left_pointer, gconstpointer right_pointer)
{
    const Bundle *left = *(const Bundle *const *)left_pointer;
    const Bundle *right = *(const Bundle *const *)right_pointer;
    return left->rank != right->rank ? COMPARE(right->rank, left->rank)
                                     : strcmp(left->first->id, right->first->id);
}

void bundles_sort(GPtrArray *bundles)
{
    g_ptr_array_sort(bundles, compare_bundles);
}

static void lane_free(gpointer pointer)
{
    Lane *lane = pointer;
    g_ptr_array_unref(lane->tests);
    g_ptr_array_unref(lane->repeats);
    g_hash_table_unref(lane->started);
    g_free(lane);
}

GPtrArray *lanes_new(guint count, double every_lane)
{
    GPtrArray *lanes = g_ptr_array_new_with_free_func(lane_free);
    while (lanes->len < count) {
        Lane *lane = g_new(Lane, 1);
        *lane =
            (Lane){g_ptr_array_new(), g_ptr_array_new(), g_hash_table_new(g_str_hash, g_str_equal), every_lane};
        g_ptr_array_add(lanes, lane);
    }
    return lanes;
}

double lane_price(const Lane *lane, const Bundle *bundle)
{
    const Candidate *first = bundle->first;
    return bundle->cost +
           (first->program && !g_hash_table_contains(lane->started, first->program) ? first->start : 0);
}

void lane_add(Lane *lane, const Bundle *bundle)
{
    lane->seconds += lane_price(lane, bundle);
    g_ptr_array_extend(lane->tests, bundle->members, NULL, NULL);
    if (bundle->first->program)
        g_hash_table_add(lane->started, (gpointer)bundle->first->program);
}

/* Tests that cost nothing are shared out by number. */
static bool is_emptier(const Lane *lane, const Lane *other)
{
    return lane->seconds != other->seconds ? lane->seconds < other->seconds
                                           : lane->tests->len < other->tests->len;
}

Lane *lanes_find_room(const GPtrArray *lanes, const Bundle *bundle, double room)
{
    Lane *best = NULL;
    double least = 0;
    EACH_POINTER (Lane, lane, lanes) {
        double price = lane_price(lane, bundle);
        if (lane->seconds + price <= room &&
            (!best || price < least || (price == least && is_emptier(lane, best)))) {
            best = lane;
            least = price;
        }
    }
    return best;
}

static Lane *find_soonest(const GPtrArray *lanes, const Bundle *bundle)
{
    Lane *best = lanes->pdata[0];
    EACH_POINTER (Lane, lane, lanes)
        if (lane->seconds + lane_price(lane, bundle) < best->seconds + lane_price(best, bundle))
            best = lane;
    return best;
}

/* A lane has room up to an even share, so that a large program spreads before its start makes that look dear.
 */
void lanes_pack(const GPtrArray *lanes, const GPtrArray *candidates, const Dials *dials, double budget)
{
    double even = 0;
    g_autoptr(GHashTable) programs = g_hash_table_new(g_str_hash, g_str_equal);
    EACH_POINTER (const Candidate, candidate, candidates)
        even +=
            candidate->cost + (candidate->program && g_hash_table_add(programs, (gpointer)candidate->program)
                                   ? candidate->start
                                   : 0);
    even /= lanes->len;
    double room = even + ((const Lane *)lanes->pdata[0])->seconds;
    g_autoptr(GPtrArray) bundles = bundles_make(candidates, even * dials->split_share);
    EACH_POINTER (Bundle, bundle, bundles)
        bundle->rank = bundle->cost + bundle->first->start;
    bundles_sort(bundles);
    EACH_POINTER (const Bundle, bundle, bundles) {
        Lane *lane = lanes_find_room(lanes, bundle, budget > 0 ? MIN(room, budget) : room);
        lane_add(lane ? lane : find_soonest(lanes, bundle), bundle);
    }
}

double lanes_longest(const GPtrArray *lanes)
{
    double longest = 0;
    EACH_POINTER (const Lane, lane, lanes)
        longest = MAX(longest, lane->seconds);
    return longest;
}
