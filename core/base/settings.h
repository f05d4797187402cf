/* reckon.ini. docs/settings.md describes each key. */
#ifndef CORE_BASE_SETTINGS_H
#define CORE_BASE_SETTINGS_H

#include "core/base/base.h"
#include "core/base/dials.h"
#include "core/base/digest.h"

#define STORE_SIZE_LIMIT (2L << 30)

typedef enum { MODE_OFF, MODE_SHADOW, MODE_LIVE } Mode;

/* Sources whose coverage is gated, and the tests that count for it: all, if it names none. */
typedef struct {
    char *name;
    GPtrArray *sources, *tests; /* patterns */
} CoverageSet;

/* Each list owns its strings. */
typedef struct {
    GPtrArray *always;        /* patterns of test ids */
    GPtrArray *run_all_on;    /* patterns of paths */
    GPtrArray *depends_paths; /* a pattern of paths, and at the same index below, one of test ids */
    GPtrArray *depends_tests;
    GPtrArray *ignored_paths, *ignored_variables;
    GPtrArray *fingerprint_files, *fingerprint_variables;
    GPtrArray *build_folders;
    GPtrArray *harness;                          /* patterns of scripts that only start tests */
    GPtrArray *case_functions, *framework_state; /* patterns of symbols */
    GPtrArray *coverage_sets;
    Dials dials;
    Mode mode;
    uint64_t max_size; /* of the store, in bytes */
    int64_t max_age;   /* seconds */
} Settings;

/* The defaults if `path` is NULL. NULL, with an error that names the line, if the file is not valid. */
Settings *settings_read(const char *path, GError **error);
void settings_free(Settings *settings);

/* Seconds, for a text such as 7d or 12h; a bare number is days. -1 if it is none. */
int64_t duration_parse(const char *text);

/* False if the text names no mode. */
bool mode_parse(const char *text, Mode *mode);

/* Of all that the [cases] section says. */
Digest settings_hash_cases(const Settings *settings);

/* `*` matches any text, slashes too, and `?` one character. A pattern for a folder covers what is in it. */
bool pattern_matches(const char *pattern, const char *text);
bool patterns_match(const GPtrArray *patterns, const char *text);

#endif
