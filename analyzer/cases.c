/* Finds out whether a test can be split into cases, and shares out what it did among their scopes. */
#include "analyzer/analysis.h"
#include "analyzer/notes.h"
#include <string.h>

/* The one process whose cuts count: the outermost that has any, or the parent of those that are cases. */
static Process *find_program(Process *top)
{
    Process *program = NULL;
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_ptr_array_add(pending, top);
    EACH_POINTER (Process, process, pending) {
        Process *own = process->first_cut && process->first_cut->number == DUMP__BOUNDARY__PROCESS_IS_CASE &&
                               process != top
                           ? process->parent
                           : process;
        if (!process->first_cut)
            g_ptr_array_extend(pending, process->children, NULL, NULL);
        else if (program && program != own)
            return NULL;
        else
            program = own;
    }
    return program;
}

static bool has_streams_of(const Process *process, const Process *top)
{
    return process->start && process_launch(top) &&
           !memcmp(process->start->streams + 1, process_launch(top)->streams + 1, 2 * sizeof(uint64_t));
}

/* False if some module's counters cannot be read. */
static bool find_modules(Analysis *analysis, Split *split)
{
    World *world = analysis->world;
    g_autoptr(GPtrArray) subjects = g_ptr_array_new();
    EACH_POINTER (const Event, event, split->process->events) {
        if (event->kind != DUMP__KIND__MODULE || !event->number || split_module(split, event->number))
            continue;
        g_autofree char *path = event_resolve(world, event);
        SplitModule module = {event, .subject = g_intern_string(project_relative(world->project, path))};
        if (file_identity(world_status(world, path)) != event->identity ||
            patterns_match(world->project->settings->ignored_paths, module.subject))
            return false;
        g_array_append_val(split->modules, module);
        g_ptr_array_add(subjects, (gpointer)module.subject);
    }
    split->walk = walk_new(world, subjects);
    EACH (SplitModule, module, split->modules) {
        module->module = walk_module(split->walk, module->subject);
        if (module->module == UINT32_MAX ||
            image_layout(walk_image(split->walk, module->module)) != module->event->detail)
            return false;
    }
    return split->modules->len;
}

/* A module that a case loads stays loaded. Whatever uses it later inherits what its constructors did. */
static void find_late_modules(Split *split)
{
    EACH (SplitModule, module, split->modules) {
        module->loaded_in = split_segment_at(split, module->event->time);
        if (module->loaded_in->scope != split->shared)
            module->loading = split_add_scope(split, SCOPE_ONCE, module->subject);
    }
}

static bool enter(Split *split, const Segment *segment, uint32_t counters_id, uint32_t index)
{
    const SplitModule *module = split_module(split, counters_id);
    if (!module || index >= walk_image(split->walk, module->module)->code_count)
        return false;
    Place place = {module->module, index};
    bool is_loading = module->loading && (segment == module->loaded_in || segment->scope == split->shared);
    g_array_append_val(segment->scope->entered, place);
    if (is_loading && segment == module->loaded_in)
        g_array_append_val(module->loading->entered, place);
    if (!is_loading)
        split_inherit(split, segment->scope, module->loading);
    segment->scope->has_reported |= walk_atom(split->walk, place)->reports_failure;
    return true;
}

static bool share_out_functions(Split *split)
{
    bool is_sound = true;
    EACH (const Segment, segment, split->segments)
        EACH_NOTE (note, segment->cut, DUMP__NOTE__ENTERED)
            is_sound &= enter(split, segment, note.counters_id, note.value);
    EACH (const SplitModule, module, split->modules)
        EACH (const uint32_t, index,
              (GArray *)g_hash_table_lookup(split->process->hits, GSIZE_TO_POINTER(module->event->number)))
            is_sound &=
                enter(split, split_segment_at(split, UINT64_MAX), (uint32_t)module->event->number, *index);
    EACH_POINTER (const Event, event, split->process->events)
        if (event->kind == DUMP__KIND__ASSERTION)
            split_segment_at(split, event->time)->scope->has_reported = true;
    /* The function that reported may have been entered before a one-time initializer cut the case. */
    EACH (const Segment, segment, split->segments)
        EACH_POINTER (FoundScope, open, segment->cases)
            open->has_reported |= segment->scope->has_reported;
    return is_sound;
}

/* A child belongs to every segment from its start until it has ended, and to all if it ran outside the cases.
 */
static FoundScope *scope_of_child(Split *split, const GPtrArray *processes)
{
    const Process *child = processes->pdata[0];
    uint64_t end = 0;
    EACH_POINTER (const Process, process, processes)
        end = MAX(end, process->is_alive ? UINT64_MAX : process_end(process));
    const Segment *segment = split_segment_at(split, process_launch(child)->time);
    if (segment->scope == split->shared)
        return NULL;
    FoundScope *scope = split_add_scope(split, SCOPE_CHILD, process_name(child));
    for (;; segment++) {
        split_inherit(split, segment->scope, scope);
        bool may_live =
            child->status == STATUS_UNKNOWN && segment->cut && segment->cut->detail & DUMP__SIGN__HAS_CHILDREN;
        if (!segment->cut || (segment->end >= end && !may_live))
            return scope;
    }
}

static FoundScope *scope_of_case_process(Split *split, const Process *process)
{
    const Event *cut = process->first_cut;
    FoundScope *scope = cut->name ? split_case(split, cut->name) : NULL;
    split->framework = framework_at(cut->framework);
    if (scope) {
        scope->nanoseconds += process_end(process) - cut->time;
        scope->has_failed |= process->has_failed_case;
    }
    return scope;
}

static bool share_out_processes(Split *split)
{
    EACH_POINTER (Process, child, split->process->children) {
        g_autoptr(GPtrArray) processes = g_ptr_array_new();
        process_collect(child, processes);
        bool is_case = child->first_cut && !split->process->first_cut;
        FoundScope *scope = NULL;
        if (is_case || process_launch(child))
            scope = is_case ? scope_of_case_process(split, child) : scope_of_child(split, processes);
        if (is_case && !scope)
            return false;
        EACH_POINTER (Process, process, processes)
            g_hash_table_insert(split->by_process, process, scope);
    }
    return true;
}

/* A program that passes although a case has failed may be counting on that. */
static void keep_failing_cases(Split *split)
{
    EACH_ENTRY (name, FoundScope, scope, split->cases) {
        scope->has_reported |= scope->has_failed;
        if (scope->has_failed)
            split_inherit(split, split->end, scope);
    }
}

/* Where a list stands in for the code that registers cases, only the list shows that one has moved. */
static void note_order(Analysis *analysis, FoundTest *test, const Split *split)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    EACH_POINTER (const FoundScope, scope, split->scopes)
        if (scope->kind == SCOPE_CASE)
            g_ptr_array_add(names, scope->name);
    g_autofree char *order = test->skip ? g_strdup(test->skip->order) : lines_join(names);
    const CaseTable *table = split->framework->table;
    if (order && strchr(order, '\n') && (table ? table->keeps_order : !!split->framework->read_list))
        g_ptr_array_add(test->facts,
                        (gpointer)facts_get(analysis->facts, FACT_CASE_ORDER, "", order, DIGEST_UNKNOWN));
}

static void take_split(Analysis *analysis, FoundTest *test, Split *split)
{
    const Project *project = analysis->world->project;
    const Process *program = split->process;
    g_autoptr(GString) how = g_string_new(split->framework->name);
    g_string_append_printf(how, "\n%s", project_relative(project, program->start->directory));
    for (GStrv argument = program->arguments; *argument; argument++)
        if (symbol_matches_any(*argument, split->framework->filters) && !strchr(*argument, '\n'))
            g_string_append_printf(how, "\n%s", *argument);
    g_autofree char *path = path_resolve(program->program, "/");
    g_ptr_array_add(test->facts,
                    (gpointer)facts_get(analysis->facts, FACT_CASE_PROGRAM, project_relative(project, path),
                                        how->str, DIGEST_UNKNOWN));
    note_order(analysis, test, split);
    keep_failing_cases(split);
    test->split = split;
}

void cases_find(Analysis *analysis, FoundTest *test)
{
    Process *top =
        test->tops->len == 1 && test->suite && !test->is_judged_by_output ? test->tops->pdata[0] : NULL;
    Process *program = top ? find_program(top) : NULL;
    if (!program || !has_streams_of(program, top) || program->status == STATUS_UNKNOWN)
        return;
    Split *split = split_new(program, test->facts);
    for (guint i = 0; test->skip && i < test->skip->cases->len; i++)
        g_hash_table_add(split->skipped, test->skip->cases->pdata[i]);
    bool is_split = find_modules(analysis, split) && timeline_read(split);
    if (is_split)
        find_late_modules(split);
    is_split = is_split && share_out_functions(split) && share_out_processes(split) && split->framework &&
               g_hash_table_size(split->cases);
    /* A test that passes although its program fails is judged in some other way. */
    if (is_split && (test->verdict != VERDICT_PASSED || !program->status))
        take_split(analysis, test, split);
    else
        split_free(split);
}
