/* The Common Test Report Format. Its durations are milliseconds. */
#include "core/base/json.h"
#include "core/history/reports.h"

/* Returns what is wrong with it, or NULL. */
static const char *read_test(const json_t *test, TestReport *report)
{
    g_autofree char *status = g_ascii_strdown(json_text_at(test, "status"), -1);
    const json_t *duration = json_object_get(test, "duration");
    const char *name = json_text_at(test, "name");
    if (!word_in(status, "passed failed skipped pending other"))
        return "its status is none of passed, failed, skipped, pending and other";
    if (duration && !json_is_null(duration) && (!json_is_number(duration) || json_number_value(duration) < 0))
        return "its duration is no number of milliseconds";
    if (!word_in(status, "passed failed"))
        return NULL;
    bool failed = g_str_equal(status, "failed");
    if (!failed && (json_is_true(json_object_get(test, "flaky")) ||
                    json_number_value(json_object_get(test, "retries")) > 0))
        test_report_add(report, name, true, -1);
    return test_report_add(report, name, failed,
                           json_is_number(duration) ? json_number_value(duration) / 1000 : -1)
               ? NULL
               : "its name is missing, or over the limit of 64 kB";
}

bool ctrf_read(const char *path, const GString *text, TestReport *report, GError **error)
{
    g_autoptr(json_t) document = json_parse(path, text, JSON_ALLOW_NUL, ERROR_USAGE, error);
    const json_t *tests = json_object_get(json_object_get(document, "results"), "tests");
    if (!document)
        return false;
    if (!json_is_array(tests))
        return error_set(error, ERROR_USAGE, "%s:1:1: it has no list results.tests, so it is not CTRF", path);
    for (size_t i = 0; i < json_array_size(tests); i++) {
        const char *fault = read_test(json_array_get(tests, i), report);
        if (fault)
            return error_set(error, ERROR_USAGE, "%s: results.tests[%zu]: %s", path, i, fault);
    }
    return true;
}
