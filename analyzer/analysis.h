/* What the steps that turn one recording into traces share. Private to the analyzer. */
#ifndef ANALYZER_ANALYSIS_H
#define ANALYZER_ANALYSIS_H

#include "analyzer/exchange.h"
#include "analyzer/split.h"
#include "analyzer/writes.h"
#include "core/build/tree.h"
#include "core/runner/runner.h"
#include "core/store/store.h"

/* The tests that one runner ran. Those under plain make or a shell are all one suite. */
typedef struct {
    const Runner *runner; /* or NULL */
    Suite place;
    char *name;
    char *doubt;      /* why there may be tests that it did not run, or NULL */
    GPtrArray *facts; /* for its Run */
    bool has_lost_dumps;
} FoundSuite;

/* Something that a test got from outside itself: a file that another test wrote, or a server's answers. */
typedef struct {
    struct FoundTest *from;
    const Fact *file; /* the file's content, if it is still there; or NULL */
    char *path;       /* stored; NULL for a server */
} Handover;

typedef struct FoundTest {
    char *name;
    FoundSuite *suite; /* NULL for a server that is no test */
    GPtrArray *tops;   /* its first processes; several if it ran more than once */
    Digest launch;
    Verdict verdict;
    bool is_judged; /* by a runner that names its tests */

    bool is_judged_by_output;
    SkipSignal signal;
    GPtrArray *facts;        /* those that all its cases share, if it is split */
    Split *split;            /* or NULL */
    GPtrArray *sink;         /* where facts go just now; see test_aim() */
    const Skip *skip;        /* what `reckon run` skipped of it, or NULL */
    bool was_skipped;        /* all of it */
    const Trace *skipped_by; /* the store's, until the test is folded */
    Dump__Cause cause;       /* the first reason why its facts are not all that it depends on */
    char *detail;
    GArray *handovers;
    GHashTable *made; /* the set of paths that it made itself */
} FoundTest;

typedef struct {
    World *world; /* with the environment that the recording started in */
    Facts *facts;
    const Recording *recording;
    const Writes *writes;
    GPtrArray *suites, *tests; /* owned; the first suite is the plain one */
    GHashTable *observed;      /* see analysis_observe() */
    GHashTable *tests_by_name;
    GHashTable *twins; /* listed.c's; or NULL */
    const Told *told;  /* or NULL */
} Analysis;

/* The fact about a thing as it is now. `subject` may be an absolute path under the root. */
const Fact *analysis_observe(Analysis *analysis, FactKind kind, const char *subject, const char *name);

/* Adds that fact to a test, which is incomplete if the thing is gone. */
void analysis_add(Analysis *analysis, FoundTest *test, FactKind kind, const char *subject, const char *name);

/* Takes over `place` and `name`. */
FoundSuite *analysis_add_suite(Analysis *analysis, const Runner *runner, Suite place, char *name);

/* The test of that name, made if it is new. A process, if given, is one run of it, with its descendants. */
FoundTest *analysis_add_test(Analysis *analysis, FoundSuite *suite, const char *name, Process *top);

/* Sends the facts that follow to the scope in which a process was at that time. */
void test_aim(FoundTest *test, const Process *process, uint64_t time);
void test_add_fact(FoundTest *test, const Fact *fact);

/* A new list of its lists of facts: its own, then those of its scopes. */
GPtrArray *test_fact_lists(const FoundTest *test);

void test_set_incomplete(const Analysis *analysis, FoundTest *test, Dump__Cause cause, const char *detail);
void suite_set_doubt(FoundSuite *suite, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Whether it was left to another lane, or out of all of them. */
static inline bool test_is_absent(const FoundTest *test)
{
    return test->skip && test->skip->absence;
}

/* A new list of all the test's processes. */
GPtrArray *test_processes(const FoundTest *test);

Analysis *analysis_new(World *world, Facts *facts, const Recording *recording, const Writes *writes);
void analysis_free(Analysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Analysis, analysis_free)

/* The steps, in order. code.h has the one that follows the links. */
void naming_find_tests(Analysis *analysis);
void verdicts_judge(Analysis *analysis);
void skips_find(Analysis *analysis, Store *store);
void servers_find(Analysis *analysis);
void cases_find(Analysis *analysis, FoundTest *test); /* sets `split`, if nothing judges what the cases print */
void paths_add_facts(Analysis *analysis, FoundTest *test);
void variables_add_facts(Analysis *analysis, FoundTest *test);
void links_find(Analysis *analysis, FoundTest *test);
void handovers_inherit(Analysis *analysis);
void effects_add_facts(Analysis *analysis);
void steering_add_facts(Analysis *analysis, const Tree *tree);

/* Parts that the steps call. */
bool listed_find_tests(Analysis *analysis, Process *process);
void variables_add_all(Analysis *analysis, FoundTest *test);

#endif
