/* Any bytes as a store from elsewhere, through select and merge. Its checksum is put right first. */
#include "core/store/upkeep.h"
#include "lanes/manifest.h"
#include "tests/fuzz/fuzz.h"
#include "tests/tools/seal.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autofree char *path = fuzz_write("store.db", bytes, size);
    seal(path);
    g_autoptr(Project) project = project_open(NULL, path, NULL, NULL);
    g_autoptr(Selection) selection = selection_make(project, &(SelectOptions){0});
    g_assert(selection->store || selection->doubts->len);
    if (!selection->store)
        return 0;
    Manifest *manifest = manifest_make(selection, UINT64_C(1) << 61, NULL);
    g_clear_pointer(&manifest, manifest_free);

    g_autofree char *own = fuzz_write("own.db", "", 0);
    g_autoptr(Project) merging = project_open(NULL, own, NULL, NULL);
    if (upkeep_merge(merging, (const char *const[]){path, NULL}, &(Upkeep){0}, NULL)) {
        g_autoptr(Store) merged = store_open_other(own, NULL);
        g_assert(merged);
    }
    return 0;
}
