/* Any bytes as the dump of a run, through analyze. Its checksums are put right, so that it gets far. */
#include "analyzer/analyze.h"
#include "schemas/dump_format.h"
#include "tests/fuzz/fuzz.h"

static GBytes *repair(const uint8_t *bytes, size_t size)
{
    Dump__Dump *dump = dump__dump__unpack(NULL, size, bytes);
    if (!dump)
        return g_bytes_new(bytes, size);
    for (size_t i = 0; i < dump->n_records; i++) {
        ProtobufCBinaryData event = dump->records[i]->event;
        dump->records[i]->checksum = (uint32_t)XXH64(event.data, event.len, 0);
    }
    dump->pages = 0;
    size_t used = dump__dump__get_packed_size(dump);
    size_t whole = (used / DUMP_PAGE + 2) * DUMP_PAGE;
    uint8_t *packed = g_malloc0(whole);
    dump__dump__pack(dump, packed);
    dump__dump__free_unpacked(dump, NULL);

    size_t room = whole - used - 3;
    const uint8_t unused_field[] = {5 << 3 | 2, (uint8_t)(room | 0x80), (uint8_t)(room >> 7)};
    memcpy(packed + used, unused_field, sizeof unused_field);
    return g_bytes_new_take(packed, whole);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autoptr(GBytes) dump = repair(bytes, size);
    g_autofree char *path =
        fuzz_write("1-0-1-7fffffff" DUMP_SUFFIX, g_bytes_get_data(dump, NULL), g_bytes_get_size(dump));
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *store = fuzz_write("store.db", "", 0);
    g_autoptr(Project) project = project_open(NULL, store, NULL, NULL);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) results = test_results_new();
    AnalyzeSummary summary = {.results = results, .warnings = warnings};
    g_assert(analyze(project, (const char *const[]){folder, NULL}, (AnalyzeOptions){0}, &summary, NULL));

    /* Whatever a dump says, the store that comes of it opens. */
    g_autoptr(Store) written = store_open_other(store, NULL);
    g_assert(written);
    return 0;
}
