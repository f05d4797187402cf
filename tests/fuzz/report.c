/* Any bytes as JUnit XML or CTRF. */
#include "core/history/reports.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autofree char *path = fuzz_write("report", bytes, size);
    g_autoptr(GError) error = NULL;
    TestReport report;
    g_assert(test_report_read(path, &report, &error) == !error);
    EACH (const Reported, result, report.results)
        g_assert(*result->id && !strpbrk(result->id, "\t\r\n"));
    test_report_clear(&report);
    return 0;
}
