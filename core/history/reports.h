/* Reads the reports that runners and frameworks write. */
#ifndef CORE_HISTORY_REPORTS_H
#define CORE_HISTORY_REPORTS_H

#include "core/base/digest.h"

enum { REPORT_LONGEST_ID = 1 << 16, REPORT_DEEPEST = 64 };

typedef struct {
    const char *id;
    double seconds; /* negative if the report has none */
    bool failed;
} Reported;

/* Skipped tests are left out. A test that was tried several times is there several times. */
typedef struct {
    GArray *results; /* Reported */
    GStringChunk *texts;
    const char *seed; /* of the order, or NULL */
    Digest digest;    /* of the file */
} TestReport;

/* JUnit XML or CTRF. False, with an error that gives the position, if any of it is malformed. */
bool test_report_read(const char *path, TestReport *report, GError **error);
void test_report_clear(TestReport *report);

/* For the readers of the two formats. False if the text cannot be an id. */
bool test_report_add(TestReport *report, const char *id, bool failed, double seconds);
bool junit_read(const char *path, const GString *text, TestReport *report, GError **error);
bool ctrf_read(const char *path, const GString *text, TestReport *report, GError **error);

#endif
