/* Each way in which the model of lanes is unhealthy, alone, and just short of it. */
#include "lanes/health.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const LaneRun usual = {1, 1, 20, .work = 90, .planned = 90, .spent = 90, .budget = 100};

/* Twenty lanes, of which the last `count` are `odd`. `words` is NULL for a healthy model. */
static void expect(LaneRun odd, guint count, double fixed_cost, const char *words)
{
    g_autoptr(History) history = history_new();
    for (guint i = 20; i; i--)
        history_add_batch(history, (Digest){i, 0}, &(Origin){.commit = "c", .variant = ""})->lane =
            i > count ? usual : odd;
    g_autoptr(GPtrArray) faults =
        health_find_faults(history, &(Viewpoint){&usual_dials, .variant = ""}, fixed_cost);
    assert_int_equal(faults->len, words != NULL);
    if (words)
        assert_non_null(strstr(faults->pdata[0], words));
}

static void each_rule_fails_alone(void **state)
{
    (void)state;
    LaneRun odd = usual;
    expect(odd, 0, 100, NULL);
    expect(odd, 0, 101, "fixtures");
    odd.unschedulable = 39;
    expect(odd, 1, 0, NULL);
    odd.unschedulable = 40;
    expect(odd, 1, 0, "40 tests fit no lane");
    odd = usual;
    odd.spent = 110;
    expect(odd, 3, 0, NULL);
    expect(odd, 4, 0, "4 of 20 lanes overran");
    odd.spent = 45;
    expect(odd, 20, 0, NULL);
    odd.spent = 40;
    expect(odd, 20, 0, "0.44 times");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_rule_fails_alone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
