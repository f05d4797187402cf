#include "analyzer/entries.h"

#include "core/image/case_tables.h"

/* Then the entries are parts of that case, and no cases themselves. */
static bool is_run_by_a_case(const Split *split, const SplitModule *module)
{
    EACH_POINTER (const FoundScope, scope, split->scopes)
        EACH (const Place, place, scope->entered)
            if (scope != split->end && place->module == module->module &&
                walk_atom(split->walk, *place)->only_registers)
                return true;
    return false;
}

void entries_add_facts(Analysis *analysis, FoundTest *test, const SplitModule *module)
{
    const Split *split = test->split;
    const CaseTables *tables = walk_image(split->walk, module->module)->case_tables;
    if (!tables)
        return;
    if (tables->framework != split->framework || is_run_by_a_case(split, module)) {
        analysis_add(analysis, test, FACT_LOADED_BYTES, module->subject, "");
        return;
    }
    /* An entry that was ignored or filtered out belongs to the program: after a change it may not be. */
    EACH_POINTER (const TableEntry, entry, tables->entries) {
        const FoundScope *scope = g_hash_table_lookup(split->cases, entry->name);
        if (scope || !g_hash_table_contains(split->skipped, entry->name))
            g_ptr_array_add(
                scope ? scope->facts : test->facts,
                (gpointer)facts_get(analysis->facts, FACT_ENTRY, module->subject, entry->name, entry->version));
    }
}
