/* Any bytes as a plan for lanes. A test that the plan does not know runs in exactly one. */
#include "lanes/plan.h"
#include "lanes/share.h"
#include "tests/fuzz/fuzz.h"

enum { MOST_LANES_TRIED = 8 };

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autofree char *path = fuzz_write("plan.json", bytes, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) plan = plan_read(path, &error);
    g_assert(!plan != !error);
    guint count = (guint)json_array_size(json_object_get(plan, "lanes"));
    if (!plan || count > MOST_LANES_TRIED)
        return 0;
    g_autofree char *unknown = g_strdup_printf("%lx", digest_bytes(bytes, size).low);
    guint homes = 0;
    for (guint lane = 1; lane <= count; lane++) {
        g_autoptr(Share) share = share_new(lane, count, plan);
        share_add_choices(share, plan, lane);
        homes += share_of_case(share, unknown, "case") == SHARE_OWN;
    }
    g_assert(homes == 1);
    return 0;
}
