/*
 * Test frameworks: how to tell where a case begins and ends, and which symbols are the framework's own.
 * To add one, write its file and list it in framework.c.
 *
 * Symbols are matched as the symbol table has them, by patterns in which `*` stands for any text. Lists end in
 * NULL, and may be NULL.
 */
#ifndef CORE_FRAMEWORK_FRAMEWORK_H
#define CORE_FRAMEWORK_FRAMEWORK_H

#include "core/base/base.h"
#include "schemas/dump.pb-c.h"
#include "schemas/mark_format.h"

/* UndefinedBehaviorSanitizer calls it for each report. */
#define UBSAN_REPORTS "__ubsan_on_report"

typedef const char *const *Patterns;
#define PATTERNS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A framework is recognised in a module only if each rule that is not optional finds a function to mark. */
typedef struct {
    const char *symbol;
    Mark mark;
    const char *function; /* what the mark's `function` is; without it in the module, the mark never skips */
    const char *object;   /* what FROM_MODULE stands for */
    uint64_t object_size; /* the only one for which the offsets are known, or 0 */
    bool is_optional;
} MarkRule;

typedef enum {
    LINE_IN_RDI = 7,
    LINE_IN_RSI = 6,
    LINE_IN_RDX = 2,
    LINE_IN_RCX = 1,
    LINE_IN_R8 = 8,
    LINE_IN_R9 = 9
} LineRegister;

/* What the register points to, unless it holds the line itself. */
typedef enum {
    LINE_AFTER_FILE = 1, /* a file's name and the line */
    LINE_AS_INT          /* a structure with no other int, which is filled only for a report */
} LineStructure;

/* A function that is given a line number, only to say where a failure is. */
typedef struct {
    const char *symbol;
    LineRegister line;
    LineStructure structure;
    bool only_on_failure; /* so a test that called it may have looked at the line */
} Reporter;

/* What static initializers that only register cases are made of. */
typedef struct {
    const char *call;  /* ends the registration of one case */
    Patterns helpers;  /* other functions that they call */
    Patterns glue;     /* functions that are made for each case, and only help to register it or to free it */
    Patterns per_case; /* what they may refer to: the functions and data of single cases */
    Patterns counters; /* prefixes that the preprocessor numbers, to name cases' functions */
    Patterns vetoes;   /* texts that change how a case is judged */
    bool stores_decorate; /* so does a store into what a helper has returned */
} Registration;

/* How a program lists its cases in a table: it calls `runner` with one, or the linker gathers one in `section`.
 */
typedef struct {
    const char *runner;
    uint8_t arguments, table_argument; /* the number of entries comes next */
    uint8_t words;                     /* of an entry, which starts with its name unless `is_named_by_table` */
    bool keeps_order;                  /* the cases run as they are listed */

    const char *section; /* of pointers to descriptions, which start with the names of the case and its suite */
    uint8_t details, line; /* the offset of a pointer in a description, and of a line in what that points to */
} CaseTable;

typedef struct {
    const char *name;
    Patterns signs; /* a module must define each of them too; they tell versions apart */
    const MarkRule *marks;
    char separator;         /* if set, a case's name starts with those of its suites, less the outermost */
    bool is_named_by_table; /* a case's mark has its function, and data holds that beside its name */
    Patterns own;           /* its state, which links no cases */
    const Reporter *reporters;
    const Registration *registration;
    const CaseTable *table;
    const char *descriptions; /* objects that describe a case, and end in its file's name and its line */
    Patterns adders;          /* functions that add or run one case, and are given no text but its name */

    /* Those of a program's arguments that choose cases. They must not be able to do anything else. */
    Patterns filters;
    Patterns list_arguments;
    /* Appends the names in what a program printed, given the filters and `list_arguments`. */
    void (*read_list)(GStrv lines, const char *const *filters, GPtrArray *names);

    /* Appends arguments that make a program skip the named cases. False if they would upset its own. */
    bool (*skip_arguments)(const char *const *own, const GPtrArray *names, GPtrArray *arguments);
} Framework;

extern const Framework boost_framework, catch2_framework, catch3_framework, check_framework, cmocka_framework,
    criterion_framework, doctest_framework, glib_framework, googletest_framework, libtest_framework,
    pattern_framework, rec_framework, runtime_framework, unity_framework;

/* By the index that marks and dumps give; NULL past the last. */
const Framework *framework_at(unsigned index);
const Framework *framework_named(const char *name);

#define EACH_FRAMEWORK(framework)                                                                              \
    for (unsigned framework##_index = 0, framework##_left = 0;                                                 \
         !framework##_left && framework_at(framework##_index); framework##_index++)                            \
        for (const Framework *framework = (framework##_left = 1, framework_at(framework##_index));             \
             framework##_left; framework##_left = 0)

bool symbol_matches(const char *symbol, const char *pattern);
bool symbol_matches_any(const char *symbol, Patterns patterns);

/* The framework, or the runtime, that says that the symbol is its own; or NULL. */
const Framework *framework_owning(const char *symbol);

/* Whether any of the framework's marks can skip a case. */
bool framework_skips_by_marks(const Framework *framework);

#endif
