#include "analyzer/lineage.h"

#include "core/runner/runner.h"
#include "core/runner/shell.h"
#include "schemas/dump_format.h"

#include <string.h>

bool lineage_is_captured(const uint64_t *own, const uint64_t *parents)
{
    return (own[1] & STREAM_KIND) == STREAM_PIPE && own[1] != parents[1] && own[1] != own[2];
}

Digest lineage_hash_launch(const World *world, const Process *process)
{
    const Event *launch = process_launch(process);
    Digest digest = digest_text(launch ? project_relative(world->project, launch->directory) : "");
    if (!process->start)
        return digest;
    g_autoptr(GHashTable) own = process_environment(process);
    EACH_ENTRY (name, void, value, own)
        if (g_hash_table_lookup(world->environment, name) != value && world_variable_counts(world, name))
            digest = digest_add(digest, digest_mix_number(digest_text(name), GPOINTER_TO_SIZE(value)));
    EACH_ENTRY (name, void, unused, world->environment)
        if (!g_hash_table_contains(own, name) && !strpbrk(name, "%.-") /* dash drops those */ &&
            world_variable_counts(world, name))
            digest = digest_add(digest, digest_mix_number(digest_text(name), VARIABLE_UNSET));
    return digest;
}

/* One bit for each stream that is not the parent's. make and runners choose their children's as they please. */
static uint64_t redirections(const Lineage *parent, const Event *start)
{
    if (!parent->has_parent || parent->is_runner)
        return 0;
    if (parent->is_make)
        return lineage_is_captured(start->streams, parent->streams);
    uint64_t bits = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(parent->streams); i++)
        bits = bits << 1 | (start->streams[i] != parent->streams[i]);
    return bits;
}

static Digest mix_path(Digest digest, const Project *project, const char *text)
{
    g_autofree char *tidy = runner_tidy_id(project, text);
    return digest_mix_text(digest, tidy);
}

static Digest mix_command(Digest digest, const Project *project, const Event *start)
{
    digest = mix_path(digest, project, start->path);
    for (size_t i = 0; i < start->n_arguments; i++)
        digest = mix_path(digest_mix_number(digest, !strpbrk(start->arguments[i], "\n\t")), project,
                          start->arguments[i]);
    return digest;
}

Lineage lineage_next(const World *world, const Lineage *parent, const Process *process)
{
    const Event *start = process->start;
    g_auto(GStrv) arguments = event_arguments(start);
    const char *name = path_base_name(start->path);
    Lineage next = {parent->digest, .has_parent = true, .is_make = process_is_make(process),
                    .is_runner = runner_of_program(name, (const char *const *)arguments)};
    memcpy(next.streams, start->streams, sizeof next.streams);
    if (next.is_runner) {
        next.digest = digest_text(runner_of_program(name, (const char *const *)arguments)->name);
        return next;
    }
    if (redirections(parent, start))
        next.digest = digest_mix_number(next.digest, redirections(parent, start));
    /* What make or a recipe line does shows in the child. Any other program may watch or limit it.
     */
    const char *commands = shell_is_program(name) ? shell_commands((const char *const *)arguments) : NULL;
    const Project *project = world->project;
    bool is_plain_line =
        commands && !strstr(commands, "ulimit") && !strstr(commands, "umask") && !strstr(commands, "trap ");
    if (!next.is_make && !is_plain_line)
        next.digest = mix_command(next.digest, project, start);
    return next;
}

Digest lineage_key(const World *world, const Lineage *parent, const Process *process)
{
    const Event *start = process->start;
    Digest key = digest_mix_number(digest_mix(parent->digest, lineage_hash_launch(world, process)),
                                   redirections(parent, start));
    return mix_command(digest_mix_text(key, start->name ? start->name : ""), world->project, start);
}

Digest lineage_key_in_tree(const World *world, const Process *process)
{
    g_autoptr(GPtrArray) ancestors = g_ptr_array_new();
    for (const Process *above = process;; above = above->parent) {
        if (!above->start || (!above->parent && above->id != above->run_id))
            return DIGEST_UNKNOWN;
        g_ptr_array_add(ancestors, (gpointer)above);
        if (above->is_runner || !above->parent)
            break;
    }
    Lineage lineage = {0};
    for (guint i = ancestors->len - 1; i; i--)
        lineage = lineage_next(world, &lineage, ancestors->pdata[i]);
    return lineage_key(world, &lineage, process);
}
