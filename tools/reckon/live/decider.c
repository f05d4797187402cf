#include "tools/reckon/live/decider.h"

#include "analyzer/lineage.h"
#include "lanes/splitting.h"
#include "schemas/dump_format.h"
#include "selector/decide.h"
#include "selector/rules.h"
#include "selector/suites.h"
#include "tools/reckon/live/answers.h"
#include "tools/reckon/live/sighting.h"

#include <string.h>

/* Of a test, until its program with the cases has asked. */
typedef struct {
    const Fact *program;
    CaseSkips *skips;
} Cases;

/* What is kept of a process that has asked. */
typedef struct {
    uint64_t id;
    Lineage lineage;
    GStrv arguments;      /* of a runner */
    const Runner *runner; /* if it has yet to open its suite */
    const Runner *namer;  /* if it names its children */
    Listed *listed;       /* or NULL */
    bool is_in_test;      /* in one that checks may meddle with */
    Cases *cases;         /* of the test that it is part of, or NULL */
    Cases own_cases;
} Asker;

struct Decider {
    Project *project;
    char *folder;
    DeciderOptions options;
    World *world;
    Store *store; /* or NULL */
    Rules rules;
    Digest fingerprint;
    GHashTable *starts; /* a lineage_key() to the traces that have it */
    GHashTable *rows;   /* a test's name to its Tests */
    GHashTable *askers;
    Told told;
    GHashTable *choices; /* by the process's id and the test's name */
    GHashTable *no_paths;
    guint rebuilt_tests;
};

static void asker_free(gpointer pointer)
{
    Asker *asker = pointer;
    g_clear_pointer(&asker->own_cases.skips, case_skips_free);
    g_clear_pointer(&asker->listed, listed_free);
    g_strfreev(asker->arguments);
    g_free(asker);
}

static void choice_free(gpointer choice)
{
    decision_free(((Choice *)choice)->decision);
    g_free(choice);
}

static char *start_key(Digest key)
{
    return g_strdup_printf("%lx %lx", key.low, key.high);
}

static void index_store(Decider *decider)
{
    Store *store = decider->store;
    EACH_POINTER (const Run, run, store->runs)
        suites_add_folders(decider->project, run);
    EACH_POINTER (Test, row, store->tests)
        g_ptr_array_add(lists_at(decider->rows, row->name), row);
    EACH_ENTRY (name, const GPtrArray, traces, store->traces) {
        EACH_POINTER (Trace, trace, traces) {
            g_autoptr(GPtrArray) facts = trace_facts(store, trace);
            EACH_POINTER (const Fact, fact, facts) {
                g_autofree char *key = fact->kind == FACT_START ? start_key(fact->version) : NULL;
                if (key)
                    g_ptr_array_add(lists_at(decider->starts, key), trace);
            }
        }
    }
    rules_init(&decider->rules, decider->world, store);
    decider->rules.is_live = true;
}

Decider *decider_new(Project *project, const char *folder, DeciderOptions options, GError **problem)
{
    Decider *decider = g_new(Decider, 1);
    *decider = (Decider){project,
                         g_strdup(folder),
                         options,
                         world_new(project),
                         .starts = lists_new(),
                         .rows = lists_new(),
                         .askers = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, asker_free),

                         .choices = table_new(choice_free),
                         .no_paths = table_new(NULL)};
    decider->told = (Told){g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)skip_free),
                           g_hash_table_new(g_int64_hash, g_int64_equal), decider->world};
    decider->world->replaced = options.replaced;
    decider->world->stand_in = options.stand_in;
    decider->store = store_open(decider->world, problem);
    decider->store = decider->store || !options.share ? decider->store : store_new();
    if (decider->store)
        index_store(decider);
    return decider;
}

void decider_free(Decider *decider)
{
    if (decider->store)
        rules_clear(&decider->rules);
    GHashTable *tables[] = {decider->starts, decider->rows,    decider->told.skips, decider->told.listings,
                            decider->askers, decider->choices, decider->no_paths};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_clear_pointer(&decider->store, store_free);
    world_free(decider->world);
    g_free(decider->folder);
    g_free(decider);
}

const Told *decider_told(const Decider *decider)
{
    return &decider->told;
}

bool decider_skipped_cases(const Decider *decider, const char *name)
{
    EACH_ENTRY (process, const Skip, skip, decider->told.skips)
        if (skip->cases && g_str_equal(skip->test, name))
            return true;
    return false;
}

Digest decider_fingerprint(const Decider *decider)
{
    return decider->fingerprint;
}

/* That of the suite, if it has one there; else the latest. */
static const Test *find_row(const Decider *decider, const char *name, const char *suite)
{
    const Test *found = NULL;
    EACH_POINTER (const Test, row, lists_at(decider->rows, name)) {
        if (!g_strcmp0(row->run->suite, suite))
            return row;
        found = found && found->run->time > row->run->time ? found : row;
    }
    return found;
}

double decider_last_seconds(const Decider *decider, const char *name)
{
    const Test *row = find_row(decider, name, NULL);
    return row ? row->seconds : 0;
}

static char *choice_key(uint64_t process, const char *name)
{
    return g_strdup_printf("%lx %s", process, name);
}

static Choice *keep_choice(Decider *decider, uint64_t process, const char *name, Decision *decision)
{
    Choice *choice = g_new(Choice, 1);
    *choice = (Choice){decision, decision_runs(decision)};
    g_hash_table_insert(decider->choices, choice_key(process, name), choice);
    return choice;
}

const Choice *decider_choice(Decider *decider, const TestResult *result)
{
    const Choice *found = NULL;
    EACH (const uint64_t, start, result->starts) {
        g_autofree char *key = choice_key(*start, result->name);
        const Choice *choice = g_hash_table_lookup(decider->choices, key);
        if (!choice || decision_runs(choice->decision) || start + 1 == start_end) {
            found = choice;
            break;
        }
    }
    if (found)
        return found;
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    Upcoming test = {result->name, find_row(decider, result->name, NULL), .traces = none};
    Decision *decision = decider->store ? decide_test(&decider->rules, &test) : decision_new();
    if (!decider->store)
        decision_add(decision, "R1", "it has no trace");
    if (decider->store && store_traces(decider->store, result->name)->len &&
        g_str_equal(g_array_index(decision->reasons, Reason, 0).rule, "R1")) {
        g_array_set_size(decision->reasons, 0);
        decision_add(decision, "R3", "its command, its folder, its variables or what starts it have changed");
    }
    return keep_choice(decider, 0, result->name, decision);
}

static void look_again(Decider *decider)
{
    Rules *rules = &decider->rules;
    bool has_changed = world_look_again(decider->world);
    verifier_forget(rules->verifier, has_changed);
    if (has_changed) {
        g_hash_table_remove_all(rules->listings);
        g_hash_table_remove_all(rules->unstable_reach.callers);
    }
    if (!rules->changes && rules_need_changes(rules))
        rules->changes = changes_new(decider->world, decider->store, rules->verifier, decider->no_paths);
    if (!digest_known(decider->fingerprint))
        decider->fingerprint = world_observe(decider->world, FACT_FINGERPRINT, "", "");
}

static bool feeds_the_build(const GPtrArray *facts)
{
    EACH_POINTER (const Fact, fact, facts)
        if (fact->kind == FACT_LEFT && g_str_equal(fact->name, LEFT_FOR_BUILD))
            return true;
    return false;
}

/* Sets `signal` to how the test would be skipped. */
static Decision *choose(Decider *decider, Asker *asker, const GPtrArray *traces, const ListedTest *listed,
                        SkipSignal *signal)
{
    const Trace *newest = traces->pdata[0];
    Upcoming test = {newest->name, find_row(decider, newest->name, newest->run->suite),
                     listed ? listed->definition : newest->launch, true, traces};
    Decision *decision = decide_test(&decider->rules, &test);
    g_autoptr(GPtrArray) facts =
        decision->trace ? trace_facts(decider->store, decision->trace) : g_ptr_array_new();
    *signal = signal_of(facts);
    asker->is_in_test =
        *signal && !feeds_the_build(facts) &&
        !(decider->options.let_alone && g_hash_table_contains(decider->options.let_alone, test.name));
    if (!*signal && !decision->reasons->len)
        decision_add(decision, "R3",
                     "it is a fixture or a server, or its output is captured, so it is never skipped");
    if (decider->options.share && share_repeats(decider->options.share, test.name))
        decision_add(decision, "R9", "it is flaky, and is repeated");
    Choice *choice = keep_choice(decider, asker->id, test.name, decision);
    bool is_rebuilt = verifier_is_rebuilt(decider->rules.verifier, facts, NULL);
    choice->runs_by_module |= is_rebuilt;
    /* By the second, the build is over and this is no run of a single test. */
    if (is_rebuilt && listed && ++decider->rebuilt_tests == 2)
        rules_read_ahead(&decider->rules);
    return decision;
}

static void keep_skip(Decider *decider, Asker *asker, Skip *skip)
{
    g_hash_table_insert(decider->told.skips, &asker->id, skip);
}

/* A wrapper, such as libtool's, may come between the test's first process and the program. */
static void answer_in_test(Decider *decider, Asker *asker, const Process *process, GByteArray *answer)
{
    Cases *cases = asker->cases;
    g_autofree char *path = path_resolve(process->program, "/");
    if (!cases || !cases->skips->skip ||
        !g_str_equal(cases->program->subject, project_relative(decider->project, path))) {
        answer_plainly(answer, ANSWER_RUN, NULL);
        return;
    }
    const Framework *framework = fact_framework(cases->program);
    asker->cases = NULL;
    if (framework &&
        answer_skip_cases(answer, framework, (const char *const *)process->arguments, cases->skips))
        keep_skip(decider, asker, g_steal_pointer(&cases->skips->skip));
    else
        answer_plainly(answer, ANSWER_RUN_QUIETLY, NULL);
}

/* Sets the asker's `cases`, if some of them may be skipped. */
static void choose_cases(Decider *decider, Asker *asker, Decision *decision)
{
    const Share *share = decider->options.share;
    const Trace *trace = decision->trace;
    bool is_split = trace && share && share_splits(share, trace->name) &&
                    !splitting_is_needed_by_others(decider->store, trace);
    bool is_known = decision->cases && !decision->reasons->len;
    if (!trace || !(is_split ? trace->scopes->len && (is_known || decision->reasons->len)
                             : is_known && decider->options.skipping))
        return;
    g_autoptr(GPtrArray) facts = trace_facts(decider->store, trace);
    DeciderOptions options = decider->options;
    options.share = is_split ? share : NULL;
    if (facts_find_kind(facts, FACT_CASE_PROGRAM)) {
        asker->own_cases = (Cases){facts_find_kind(facts, FACT_CASE_PROGRAM),
                                   case_skips_find(&decider->rules, &options, decision)};
        asker->cases = &asker->own_cases;
    }
}

static void answer_test(Decider *decider, Asker *asker, const Listed *listed, GHashTable *by_name,
                        const Process *process, GByteArray *answer)
{
    look_again(decider);
    SkipSignal signal = SIGNAL_NONE;
    Decision *decision = NULL;
    Skipping skipping = decider->options.skipping;
    bool is_skipped = true;
    EACH_ENTRY (name, const GPtrArray, traces, by_name) {
        const ListedTest *test = listed ? g_hash_table_lookup(listed->by_name, name) : NULL;
        decision = choose(decider, asker, traces, test, &signal);
        if (test && !listed_knows_twins(listed, test, by_name))
            decision_add(decision, "R1", "a test with the same command has no trace");
        is_skipped &= skipping == SKIP_CHOSEN
                          ? decision_runs_all(decision) && asker->is_in_test
                          : !decision_runs(decision) && !decision->must_start &&
                                !(decider->options.share && share_repeats_cases(decider->options.share, name));
    }
    bool can_skip = signal && (signal != SIGNAL_MESSAGE || (listed && listed->shows_skips));
    if (decision && g_hash_table_size(by_name) == 1 && !(skipping && is_skipped && can_skip))
        choose_cases(decider, asker, decision);
    CaseSkips *skips = asker->cases ? asker->cases->skips : NULL;
    const char *bare_root = asker->is_in_test ? decider->options.bare_root : NULL;
    if (decision && skipping && is_skipped && can_skip) {
        keep_skip(decider, asker, skip_new(decision->trace->name, decision->trace, SHARE_OWN));
        answer_skip_test(answer, signal);
    } else if (skips && can_skip && decider->options.share && !skips->running &&
               (skips->has_others || !skipping) && !decision->reasons->len) {
        skips->skip->absence = RESULT_ELSEWHERE;
        keep_skip(decider, asker, g_steal_pointer(&skips->skip));
        answer_skip_test(answer, signal);
    } else if (skips) {
        answer_in_test(decider, asker, process, answer);
    } else {
        answer_plainly(answer, bare_root ? ANSWER_MOVE_OUT : ANSWER_RUN_QUIETLY, bare_root);
    }
}

/* Answers for a test that is not this lane's. False if it is, or if it has to run in every lane. */
static bool answer_absent(Decider *decider, Asker *asker, const Asker *parent, GHashTable *by_name,
                          const Process *process, GByteArray *answer)
{
    const Listed *listed = parent->listed;
    Sighting sighting = {decider->project,
                         decider->store,
                         decider->options.share,
                         listed,
                         parent->namer,
                         (const char *const *)parent->arguments,
                         .absence = RESULT_ELSEWHERE};
    if (by_name)
        EACH_ENTRY (name, const GPtrArray, traces, by_name)
            sighting_add_traced(&sighting, traces->pdata[0]);
    /* The kernel puts a script's interpreter, and perhaps an option, before the command. */
    for (guint i = 0; i < 3 && process->arguments[i]; i++)
        if (!i || g_str_equal(path_base_name(process->arguments[i]), process_name(process)))
            sighting_add_command(&sighting, (const char *const *)process->arguments + i,
                                 process->start->directory);
    if (!sighting.test || !sighting.absence || !sighting.signal ||
        (sighting.signal == SIGNAL_MESSAGE && !(listed && listed->shows_skips)))
        return false;
    keep_skip(decider, asker, skip_new(sighting.test, NULL, sighting.absence));
    answer_skip_test(answer, sighting.signal);
    return true;
}

static void answer_start(Decider *decider, Asker *asker, Asker *parent, const Process *process,
                         GByteArray *answer)
{
    if (!parent)
        world_set_environment(decider->world, process_environment(process));
    asker->cases = parent ? parent->cases : NULL;
    asker->is_in_test = parent && parent->is_in_test;
    if (asker->cases || asker->is_in_test) {
        answer_in_test(decider, asker, process, answer);
        return;
    }
    const Lineage *above = parent ? &parent->lineage : &(Lineage){0};
    g_autofree char *key = start_key(lineage_key(decider->world, above, process));
    const GPtrArray *traces = g_hash_table_lookup(decider->starts, key);
    g_autoptr(GHashTable) by_name = traces ? listed_group_traces(traces, parent ? parent->listed : NULL) : NULL;
    if (decider->options.share && parent && answer_absent(decider, asker, parent, by_name, process, answer))
        return;
    if (by_name && g_hash_table_size(by_name)) {
        answer_test(decider, asker, parent ? parent->listed : NULL, by_name, process, answer);
        return;
    }
    asker->lineage = lineage_next(decider->world, above, process);
    const Runner *runner = process_runner(process);
    if (runner) {
        *(runner->list ? &asker->runner : &asker->namer) = runner;
        asker->arguments = g_strdupv(process->arguments);
    }
    /* What a runner starts and no trace knows is a new test, or a build. Nothing inside either is skipped. */
    bool is_unknown_test = parent && parent->listed && !runner;
    answer_plainly(answer,
                   asker->runner     ? ANSWER_ASK_AT_OPEN
                   : is_unknown_test ? ANSWER_RUN_QUIETLY
                                     : ANSWER_RUN,
                   asker->runner ? asker->runner->suite_file : NULL);
}

static void answer_open(Decider *decider, Asker *asker, const char *path, GByteArray *answer)
{
    const Runner *runner = g_steal_pointer(&asker->runner);
    g_autofree char *resolved = path_resolve(path, "/");
    RunnerCall call = {(const char *const *)asker->arguments, .read = &(GPtrArray){(gpointer *)&resolved, 1}};
    Suite suite = {0};
    GPtrArray *tests =
        runner->find_suite(&call, &suite) ? runner_list(runner, decider->project, &suite, NULL) : NULL;
    asker->listed = tests ? listed_new(tests) : NULL;
    g_hash_table_insert(decider->told.listings, &asker->id, tests);
    g_autofree char *text = tests && (decider->options.skipping || decider->options.share) && runner->show_skips
                                ? runner->show_skips(&suite, tests)
                                : NULL;
    g_autofree char *served = g_strdup_printf("%s/%lx.suite", decider->folder, asker->id);
    bool is_served = text && g_file_set_contents_full(served, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
    if (is_served)
        asker->listed->shows_skips = true;
    answer_plainly(answer, is_served ? ANSWER_OPEN : ANSWER_RUN, is_served ? served : NULL);
    g_free(suite.folder);
    g_free(suite.configuration);
}

void decider_answer(Decider *decider, const Question *question, GByteArray *answer)
{
    Asker *asker = g_hash_table_lookup(decider->askers, &question->self);
    if (asker && asker->runner && *question->path) {
        answer_open(decider, asker, question->path, answer);
        return;
    }
    g_autofree char *dump = g_strdup_printf("%s/%lx-%lx-%lx-%lx" DUMP_SUFFIX, decider->folder, question->run,
                                            question->parent, question->self, question->pid);
    Asker *parent = g_hash_table_lookup(decider->askers, &question->parent);
    Process *process = process_new(dump);
    process_read(process);
    process_find_launch(process);
    if (decider->store && process->start && !asker && (parent || !g_hash_table_size(decider->askers))) {
        asker = g_new0(Asker, 1);
        asker->id = question->self;
        g_hash_table_insert(decider->askers, &asker->id, asker);
        answer_start(decider, asker, parent, process, answer);
        if (asker->is_in_test)
            ((Answer *)(void *)answer->data)->mutation = decider->options.mutation;
    } else {
        answer_plainly(answer, ANSWER_RUN_QUIETLY, NULL);
    }
    process_free(process);
}
