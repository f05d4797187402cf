#include "core/history/reports.h"

#include "core/base/text_file.h"

enum { LARGEST_REPORT = 256 << 20 };

bool test_report_add(TestReport *report, const char *id, bool failed, double seconds)
{
    if (!*id || strlen(id) > REPORT_LONGEST_ID)
        return false;
    Reported result = {g_strdelimit(g_string_chunk_insert(report->texts, id), "\t\r\n", ' '), seconds, failed};
    g_array_append_val(report->results, result);
    return true;
}

bool test_report_read(const char *path, TestReport *report, GError **error)
{
    *report = (TestReport){g_array_new(false, false, sizeof(Reported)), g_string_chunk_new(1 << 16), NULL,
                           DIGEST_UNKNOWN};
    g_autoptr(GString) text = text_file_read_up_to(path, LARGEST_REPORT, error);
    if (!text)
        return false;
    report->digest = digest_bytes(text->str, text->len);
    char first = text->str[strspn(text->str, " \t\r\n")];
    if (first != '<' && first != '{')
        return error_set(error, ERROR_USAGE, "%s:1:1: it is %s", path,
                         first ? "neither JUnit XML nor CTRF JSON" : "empty");
    return (first == '<' ? junit_read : ctrf_read)(path, text, report, error);
}

void test_report_clear(TestReport *report)
{
    g_array_unref(report->results);
    g_string_chunk_free(report->texts);
}
