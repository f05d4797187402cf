/* Seeded properties of plans, over made-up manifests. */
#include "lanes/plan.h"
#include "lanes/share.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { ROUNDS = 300 };

static Manifest *make_up(GRand *random)
{
    json_t *tests = json_array();
    for (int i = g_rand_int_range(random, 0, 120); i--;) {
        int program = g_rand_int_range(random, -3, 3);
        g_autofree char *id =
            program < 0 ? g_strdup_printf("test %d", i) : g_strdup_printf("p%d::%d", program, i);
        json_t *test =
            json_pack("{ss sf sf sf si sb}", "id", id, "cost_seconds", exp(g_rand_double_range(random, -4, 4)),
                      "score", g_rand_double(random), "flake_rate",
                      g_rand_int_range(random, 0, 5) ? 0 : g_rand_double(random) / 10, "last_run",
                      g_rand_int_range(random, 0, 5), "failed_last", !g_rand_int_range(random, 0, 20));
        if (program >= 0)
            json_object_set_new(test, "program", json_sprintf("p%d", program));
        if (program >= 0 && i % 4 == 0)
            json_object_set_new(test, "with", json_string("linked"));
        json_array_append_new(tests, test);
    }
    return manifest_parse(json_pack("{si si si so s{si s{si sf si} s{sf}}}", "version", 1, "time", 1, "seed", 5,
                                    "tests", tests, "calibration", "pace", 1, "starts", "p0", 0, "p1", 0.5,
                                    "p2", 4, "every_lane", "fixture", 0.25),
                          "made up", NULL);
}

static void for_each_plan(void (*check)(const Manifest *manifest, const Plan *plan))
{
    g_autoptr(GRand) random = g_rand_new_with_seed(8);
    for (int i = 0; i < ROUNDS; i++) {
        g_autoptr(Manifest) manifest = make_up(random);
        PlanOptions options = {(guint)g_rand_int_range(random, 1, 9),
                               i % 3 ? g_rand_double_range(random, 1, 150) : 0, i % 7 == 0};
        g_autoptr(Plan) plan = plan_make(manifest, manifest->tests, options);
        check(manifest, plan);
    }
}

static guint count_in_lanes(const Plan *plan, const Candidate *test)
{
    guint count = 0;
    EACH_POINTER (const Lane, lane, plan->lanes)
        EACH_POINTER (const Candidate, other, lane->tests)
            count += other == test;
    return count;
}

static void check_partition(const Manifest *manifest, const Plan *plan)
{
    EACH (const Candidate, test, manifest->tests) {
        bool is_withheld = g_ptr_array_find(plan->withheld, test, NULL) && !plan->options.is_full;
        assert_int_equal(
            count_in_lanes(plan, test) + is_withheld + (guint)g_ptr_array_find(plan->deferred, test, NULL), 1);
        if ((test->is_mandatory && test->flake_rate <= 0.05) || plan->options.budget <= 0 ||
            plan->options.is_full)
            assert_int_equal(count_in_lanes(plan, test), 1);
    }
    g_autoptr(GHashTable) linked = g_hash_table_new(g_str_hash, g_str_equal);
    EACH_POINTER (Lane, lane, plan->lanes) {
        EACH_POINTER (const Candidate, test, lane->tests) {
            if (test->with && !g_hash_table_contains(linked, test->program))
                g_hash_table_insert(linked, (gpointer)test->program, lane);
            assert_true(!test->with || g_hash_table_lookup(linked, test->program) == lane);
        }
    }
}

static void check_budget(const Manifest *manifest, const Plan *plan)
{
    EACH_POINTER (const Lane, lane, plan->lanes) {
        g_autoptr(GHashTable) programs = g_hash_table_new(g_str_hash, g_str_equal);
        double seconds = manifest->every_lane;
        bool is_forced = plan->options.is_full || plan->options.budget <= 0;
        EACH_POINTER (const Candidate, test, lane->tests) {
            seconds += test->cost +
                       (test->program && g_hash_table_add(programs, (gpointer)test->program) ? test->start : 0);
            is_forced |= test->is_mandatory;
        }
        assert_true(lane->seconds >= seconds - 1e-6);
        assert_true(is_forced || lane->seconds <= plan->options.budget + 1e-6);
        EACH_POINTER (const Candidate, test, lane->tests)
            assert_true(plan->options.is_full || plan->options.budget <= 0 ||
                        lane->seconds <= plan->options.budget + 1e-6 || test->is_mandatory || test->with);
    }
}

static void check_equal(const Manifest *manifest, const Plan *plan)
{
    g_autoptr(GArray) reversed = g_array_new(false, false, sizeof(Candidate));
    EACH (const Candidate, test, manifest->tests)
        g_array_prepend_vals(reversed, test, 1);
    g_autoptr(Plan) again = plan_make(manifest, reversed, plan->options);
    g_autoptr(json_t) first = plan_json(plan, manifest);
    g_autoptr(json_t) second = plan_json(again, manifest);
    assert_true(json_equal(first, second));
}

static void check_shares(const Manifest *manifest, const Plan *plan)
{
    g_autoptr(json_t) document = plan_json(plan, manifest);
    guint owners[3] = {0};
    for (guint lane = 1; lane <= plan->lanes->len; lane++) {
        g_autoptr(Share) share = share_new(lane, plan->lanes->len, document);
        share_add_choices(share, document, lane);
        owners[0] += share_of_test(share, "a new test") == SHARE_OWN;
        owners[1] +=
            share_of_test(share, "p1") == SHARE_OWN && share_of_case(share, "p1", "a new case") == SHARE_OWN;
        owners[2] +=
            share_of_test(share, "p9") == SHARE_OWN && share_of_case(share, "p9", "its case") == SHARE_OWN;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(owners); i++)
        assert_int_equal(owners[i], 1);
}

static void lanes_partition_the_tests_and_place_the_mandatory(void **state)
{
    (void)state;
    for_each_plan(check_partition);
}

static void no_lane_exceeds_its_budget_unless_forced(void **state)
{
    (void)state;
    for_each_plan(check_budget);
}

static void equal_inputs_in_any_order_give_equal_plans(void **state)
{
    (void)state;
    for_each_plan(check_equal);
}

static void what_no_plan_has_seen_runs_in_one_lane(void **state)
{
    (void)state;
    for_each_plan(check_shares);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(lanes_partition_the_tests_and_place_the_mandatory),
                                       cmocka_unit_test(no_lane_exceeds_its_budget_unless_forced),
                                       cmocka_unit_test(equal_inputs_in_any_order_give_equal_plans),
                                       cmocka_unit_test(what_no_plan_has_seen_runs_in_one_lane)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
