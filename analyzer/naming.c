/* Finds the tests in a process tree, and names those that no runner names. docs/runners/make.md has the rules.
 */
#include "analyzer/analysis.h"
#include "core/runner/make.h"
#include "core/runner/shell.h"

/* A process that may be a test, and the argument at which its id starts. */
typedef struct {
    Process *process;
    guint first_argument;
    char *program; /* stands for that argument */
} Candidate;

/* What one recipe line, or the recorded command itself, started. */
typedef struct {
    Process *top;
    GArray *candidates;
    GPtrArray *others; /* processes that are part of no test */
    bool has_runner;   /* it started tests that have names of their own, or another make */
} Line;

static FoundSuite *plain_suite(const Analysis *analysis)
{
    return analysis->suites->pdata[0];
}

static const char *given_name(const Process *process)
{
    const Event *launch = process ? process_launch(process) : NULL;
    return launch && launch->name && *launch->name ? launch->name : NULL;
}

static bool has_new_name(const Process *process)
{
    return given_name(process) && g_strcmp0(given_name(process), given_name(process->parent)) != 0;
}

static bool starts_named_tests(Process *process)
{
    g_autoptr(GPtrArray) below = g_ptr_array_new();
    process_collect(process, below);
    EACH_POINTER (const Process, other, below)
        if (other != process && (has_new_name(other) || process_runner(other)))
            return true;
    return false;
}

/* The project's file that `argument` names, if the process went on to read it. */
static char *file_read_by(const Analysis *analysis, const Process *process, const char *argument)
{
    g_autofree char *path =
        *argument == '-' ? NULL : path_resolve(argument, process_launch(process)->directory);
    /* lld opens the program that it is about to replace. */
    const Write *write = path ? writes_last_before(analysis->writes, path, process_end(process) + 1) : NULL;
    if (!path || (write && write->process == process) || !project_contains(analysis->world->project, path) ||
        !S_ISREG(world_status(analysis->world, path)->st_mode))
        return NULL;
    EACH_POINTER (const Event, event, process->events) {
        g_autofree char *read =
            event_reads_file(event) && g_str_equal(path_base_name(event->path), path_base_name(argument))
                ? event_resolve(analysis->world, event)
                : NULL;
        if (!g_strcmp0(read, path))
            return g_steal_pointer(&path);
    }
    return process->start ? NULL : g_steal_pointer(&path);
}

static bool loads_project_module(const Analysis *analysis, const Process *process)
{
    EACH_POINTER (const Event, event, process->events) {
        g_autofree char *path =
            event->kind == DUMP__KIND__MODULE ? event_resolve(analysis->world, event) : NULL;
        if (path && (event->number || project_contains(analysis->world->project, path)))
            return true;
    }
    return false;
}

/* Whether the process runs something of the project: itself, as a script, under an emulator or as a library. */
static bool find_candidate(const Analysis *analysis, Process *process, Candidate *candidate)
{
    Project *project = analysis->world->project;
    *candidate = (Candidate){.process = process};
    if (!process->program)
        return false;
    if (project_owns_module(project, process->program)) {
        candidate->program = g_strdup(process->program);
        /* A script that is the recorded command has only its interpreter's arguments. */
        bool is_script =
            !process->exec && !g_str_equal(process_name(process), process_executable_name(process));
        for (guint i = 1;
             is_script && process->arguments[0] && process->arguments[i] && i < 3 && !candidate->first_argument;
             i++)
            if (g_str_equal(path_base_name(process->arguments[i]), process_name(process)))
                candidate->first_argument = i;
        return true;
    }
    const char *const *arguments = (const char *const *)process->arguments;
    const char *name = process_executable_name(process);
    bool is_interpreter = shell_is_interpreter(name) && shell_is_interpreter(process_name(process));
    bool has_script = !shell_is_program(name) || (is_interpreter && !shell_commands(arguments));
    for (guint i = 1; has_script && arguments[0] && arguments[i]; i++) {
        g_autofree char *path = file_read_by(analysis, process, arguments[i]);
        if (path && is_interpreter) {
            *candidate = (Candidate){process, i, g_steal_pointer(&path)};
            return true;
        }
        if (path && !process->children->len && world_status(analysis->world, path)->st_mode & S_IXUSR &&
            !strstr(path_base_name(path), ".so"))
            return true;
    }
    return loads_project_module(analysis, process);
}

static char *command_id(const Analysis *analysis, const Candidate *candidate)
{
    const Project *project = analysis->world->project;
    g_autoptr(GString) text = g_string_new(NULL);
    GStrv arguments = candidate->process->arguments + candidate->first_argument;
    if (candidate->program)
        shell_append_word(text, project_relative(project, candidate->program));
    for (GStrv argument = arguments + (candidate->program && *arguments); *argument; argument++) {
        g_autofree char *word = runner_tidy_id(project, *argument);
        shell_append_word(text, word);
    }
    return runner_tidy_id(project, text->str);
}

static char *line_id(const Analysis *analysis, Process *top)
{
    const char *commands =
        shell_is_program(process_name(top)) ? shell_commands((const char *const *)top->arguments) : NULL;
    if (commands)
        return g_strstrip(runner_tidy_id(analysis->world->project, commands));
    return command_id(analysis, &(Candidate){.process = top});
}

static void add_named_tests(Analysis *analysis, Process *process)
{
    g_autoptr(GPtrArray) below = g_ptr_array_new();
    process_collect(process, below);
    EACH_POINTER (Process, other, below) {
        g_autofree char *name =
            has_new_name(other) ? runner_tidy_id(analysis->world->project, given_name(other)) : NULL;
        if (name)
            analysis_add_test(analysis, plain_suite(analysis), name, other);
    }
}

static bool is_harness(const Analysis *analysis, const Candidate *candidate)
{
    const Project *project = analysis->world->project;
    if (candidate->program &&
        patterns_match(project->settings->harness, project_relative(project, candidate->program)))
        return true;
    return process_is_interpreter(candidate->process) && starts_named_tests(candidate->process);
}

/* As a project's own driver for automake may: it is called like one, and replaces itself with the real one. */
static bool wraps_a_runner(const Process *process)
{
    EACH_POINTER (const Process, child, process->children)
        if (child->pid == process->pid && process_runner(process) && process_runner(child))
            return true;
    return false;
}

/* Sorts the processes of a line. A make among them has lines of its own, which go to `pending`. */
static void read_line(Analysis *analysis, Line *line, GPtrArray *pending)
{
    g_autoptr(GPtrArray) next = g_ptr_array_new();
    g_ptr_array_add(next, line->top);
    EACH_POINTER (Process, process, next) {
        Candidate candidate = {0};
        if (has_new_name(process)) {
            add_named_tests(analysis, process);
            line->has_runner = true;
        } else if (listed_find_tests(analysis, process)) {
            line->has_runner = true;
        } else if (make_is_build_step((const char *const *)process->arguments)) {
            continue;
        } else if (process_is_make(process)) {
            g_ptr_array_extend(pending, process->children, NULL, NULL);
            line->has_runner = true;
        } else if (!wraps_a_runner(process) && find_candidate(analysis, process, &candidate) &&
                   !is_harness(analysis, &candidate)) {
            g_array_append_val(line->candidates, candidate);
        } else {
            g_free(candidate.program);
            g_ptr_array_add(line->others, process);
            g_ptr_array_extend(next, process->children, NULL, NULL);
        }
    }
}

static bool redirects_a_test(const Line *line)
{
    const Event *own = process_launch(line->top);
    EACH (const Candidate, candidate, line->candidates)
        if (own && memcmp(own->streams, process_launch(candidate->process)->streams,
                          own->n_streams * sizeof *own->streams) != 0)
            return true;
    return false;
}

static bool reads_what_a_test_wrote(const Analysis *analysis, const Line *line, GHashTable *in_tests)
{
    EACH_POINTER (const Process, process, line->others) {
        EACH_POINTER (const Event, event, process->events) {
            g_autofree char *path = event_reads_file(event) ? event_resolve(analysis->world, event) : NULL;
            const Write *write = path ? writes_last_before(analysis->writes, path, event->time) : NULL;
            if (write && (write->process->test || g_hash_table_contains(in_tests, write->process)))
                return true;
        }
    }
    return false;
}

static void line_free(gpointer pointer)
{
    Line *line = pointer;
    EACH (Candidate, candidate, line->candidates)
        g_free(candidate->program);
    g_array_unref(line->candidates);
    g_ptr_array_unref(line->others);
    g_free(line);
}

static void add_tests_of_line(Analysis *analysis, const Line *line, bool is_one_test)
{
    if (is_one_test) {
        g_autofree char *name = line_id(analysis, line->top);
        analysis_add_test(analysis, plain_suite(analysis), name, line->top);
        return;
    }
    EACH (const Candidate, candidate, line->candidates) {
        g_autofree char *name = command_id(analysis, candidate);
        analysis_add_test(analysis, plain_suite(analysis), name, candidate->process);
        add_named_tests(analysis, candidate->process);
    }
}

static char *plain_suite_name(const Analysis *analysis)
{
    const Project *project = analysis->world->project;
    Process *root = analysis->recording->root;
    if (!root || !root->program)
        return g_strdup(UNKNOWN_SUITE);
    g_autoptr(GString) name = g_string_new(NULL);
    if (process_is_make(root)) {
        g_string_append(name, process_name(root));
        make_append_goals(name, (const char *const *)root->arguments);
    } else {
        g_autofree char *command = line_id(analysis, root);
        g_string_append(name, command);
    }
    if (!g_str_equal(root->start->directory, project->root))
        g_string_append_printf(name, " (in %s)", root->start->directory);
    return runner_tidy_id(project, name->str);
}

void naming_find_tests(Analysis *analysis)
{
    analysis_add_suite(analysis, NULL, (Suite){g_strdup(""), g_strdup("")}, plain_suite_name(analysis));
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(line_free);
    g_autoptr(GPtrArray) tops = g_ptr_array_new();
    g_autoptr(GHashTable) in_tests = g_hash_table_new(NULL, NULL);
    /* Without its own dump, the first process cannot be told from a runner. */
    EACH_POINTER (Process, top, analysis->recording->tops) {
        if (top->program)
            g_ptr_array_add(tops, top);
        else
            g_ptr_array_extend(tops, top->children, NULL, NULL);
    }
    EACH_POINTER (Process, top, tops) {
        Line *line = g_new(Line, 1);
        *line = (Line){top, g_array_new(false, false, sizeof(Candidate)), g_ptr_array_new(), false};
        g_ptr_array_add(lines, line);
        read_line(analysis, line, tops);
        EACH (const Candidate, candidate, line->candidates)
            process_add_to_set(candidate->process, in_tests);
        if (!line->has_runner && redirects_a_test(line))
            process_add_to_set(top, in_tests);
    }
    EACH_POINTER (const Line, line, lines)
        add_tests_of_line(analysis, line,
                          !line->has_runner &&
                              (redirects_a_test(line) || reads_what_a_test_wrote(analysis, line, in_tests)));
}
