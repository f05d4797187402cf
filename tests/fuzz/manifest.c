/* Any bytes as a manifest, packed or not, through to a plan that places each test once. */
#include "lanes/plan.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autofree char *path = fuzz_write("manifest", bytes, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Manifest) manifest = manifest_read(NULL, path, &error);
    g_assert(!manifest != !error);
    if (!manifest)
        return 0;
    PlanOptions options = {(guint)size % 5 + 1, (double)(size % 3), size % 7 == 0};
    g_autoptr(Plan) plan = plan_make(manifest, manifest->tests, options);
    guint placed = plan->deferred->len + (options.is_full ? 0 : plan->withheld->len);
    EACH_POINTER (const Lane, lane, plan->lanes)
        placed += lane->tests->len;
    g_assert(placed == manifest->tests->len);
    g_autoptr(json_t) document = plan_json(plan, manifest);
    g_assert(document);
    return 0;
}
