/* Any bytes as a module to plan for. The preload checks only a plan's checksum, so all else must hold. */
#include "recorder/planner/plan.h"
#include "schemas/plan_format.h"
#include "tests/fuzz/fuzz.h"

static bool is_in_text(const PlanHeader *header, uint64_t site)
{
    for (const PlanRange *text = header->texts; text < header->texts + TEXT_SEGMENT_LIMIT; text++)
        if (site >= text->start && site + PATCH_SIZE <= (uint64_t)text->start + text->size)
            return true;
    return false;
}

static void check_part(const GByteArray *plan, const PlanPart *part)
{
    const PlanHeader *header = (const void *)plan->data;
    const PlanPatch *patches = (const void *)(plan->data + part->patches);
    const uint32_t *fixups = (const void *)(plan->data + part->fixups);
    g_assert(part->code + part->code_size <= plan->len);
    for (uint32_t i = 0; i < part->patch_count; i++) {
        g_assert(patches[i].stub < part->code_size && patches[i].counter <= header->counter_count);
        g_assert(is_in_text(header, patches[i].site));
    }
    for (uint32_t i = 0; i < part->fixup_count; i++)
        g_assert(fixups[i] + sizeof *fixups <= part->code_size);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autofree char *module = fuzz_write("module", bytes, size);
    g_autoptr(Project) project = project_open(NULL, NULL, NULL, NULL);
    /* The seeds, whose sizes are round, get probes. */
    g_autoptr(GByteArray) plan = plan_make(module, size % 4 == 1 ? NULL : project->settings, NULL);
    if (!plan)
        return 0;
    const PlanHeader *header = (const void *)plan->data;
    check_part(plan, &header->hooks);
    check_part(plan, &header->probes);
    check_part(plan, &header->marks);

    Digest random = digest_bytes(bytes, size);
    bool is_damaged = random.low % 2;
    plan->data[random.high % plan->len] ^= (uint8_t)(is_damaged << random.low / 2 % 8);
    g_autofree char *path = fuzz_write("plan", plan->data, plan->len);
    g_assert(plan_is_sound(path) != is_damaged);
    return 0;
}
