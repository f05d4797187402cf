#include "core/verify/world.h"

#include <cpuid.h>
#include <unistd.h>

#include "core/verify/modules.h"
#include "schemas/dump_format.h"

/* Raise it whenever the same thing would get another version, or a trace would hold other facts. */
enum { HASH_SCHEME = 1 };

/* A write in the same tick of the file system's clock would leave the identity as it is. */
#define SETTLED_NANOSECONDS 2000000000U

World *world_new(Project *project)
{
    World *world = g_new0(World, 1);
    world->project = project;
    world->environment = table_new(NULL);
    world->file_digests = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    world->statuses = table_new(g_free);
    world->contents = table_new(g_free);
    world->words = table_new((GDestroyNotify)g_hash_table_unref);
    world->module_versions = table_new(g_free);
    world->modules = table_new((GDestroyNotify)module_free);
    for (char **entry = environ; *entry; entry++) {
        size_t length = strcspn(*entry, "=");
        if ((*entry)[length])
            g_hash_table_insert(
                world->environment, g_strndup(*entry, length),
                GSIZE_TO_POINTER(variable_hash(*entry, length, *entry + length + 1, project->root)));
    }
    return world;
}

void world_free(World *world)
{
    modules_stop_reading(world);
    GHashTable *tables[] = {world->environment, world->file_digests, world->statuses,       world->contents,
                            world->words,       world->modules,      world->module_versions};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_free(world);
}

void world_set_environment(World *world, GHashTable *environment)
{
    g_hash_table_unref(world->environment);
    world->environment = environment;
}

bool world_look_again(World *world)
{
    g_hash_table_remove_all(world->statuses);
    g_hash_table_remove_all(world->contents);
    g_hash_table_remove_all(world->words);
    bool has_changed = modules_have_changed(world);
    if (has_changed)
        modules_trim(world);
    return has_changed;
}

void world_borrow_modules(World *world, World *other)
{
    world_look_again(other);
    modules_stop_reading(other);
    world->wanted_code = other->wanted_code;
    g_hash_table_unref(world->modules);
    g_hash_table_unref(world->module_versions);
    world->modules = g_hash_table_ref(other->modules);
    world->module_versions = g_hash_table_ref(other->module_versions);
}

Digest world_status_version(FactKind kind, uint32_t mode, uint64_t size)
{
    return digest_mix(digest_text("status"), (Digest){mode, kind == FACT_SIZE && S_ISREG(mode) ? size : 0});
}

void world_remember_digest(World *world, uint64_t identity, Digest digest)
{
    FileDigest *known = g_new(FileDigest, 1);
    *known = (FileDigest){identity, digest, false};
    g_hash_table_add(world->file_digests, known);
}

static Digest read_content(World *world, const char *path, const struct stat *status)
{
    const char *root = world->project->root;
    uint64_t identity = file_identity(status) ^ digest_text(root).low;
    FileDigest *known = g_hash_table_lookup(world->file_digests, &identity);
    if (known) {
        known->used = true;
        return known->digest;
    }
    if (path_is_kernel_made(path))
        return digest_file(path);

    /* A file that names its checkout means something else in another one, even with the same bytes. */
    g_autoptr(GMappedFile) file =
        project_contains(world->project, path) && status->st_size ? g_mapped_file_new(path, false, NULL) : NULL;
    Digest digest = file ? digest_rooted(g_mapped_file_get_contents(file), g_mapped_file_get_length(file), root)
                         : digest_file(path);
    struct stat after;
    if (lstat(path, &after) || file_identity(&after) != file_identity(status))
        return DIGEST_UNKNOWN;
    if (digest_known(digest) &&
        nanoseconds(status->st_ctim) + SETTLED_NANOSECONDS < (uint64_t)g_get_real_time() * 1000) {
        world_remember_digest(world, identity, digest);
        ((FileDigest *)g_hash_table_lookup(world->file_digests, &identity))->used = true;
    }
    return digest;
}

/* The low half is of the bytes alone, so that a copy can be recognised. */
static Digest observe_content(World *world, const char *path)
{
    Digest *digest = g_hash_table_lookup(world->contents, path);
    if (!digest) {
        const struct stat *status = world_status(world, path);
        digest = g_new0(Digest, 1);
        if (world_file(world, path) != path)
            *digest = digest_file(world_file(world, path));
        else if (S_ISREG(status->st_mode))
            *digest = read_content(world, path, status);
        digest->high ^= digest_known(*digest) ? status->st_mode : 0;
        g_hash_table_insert(world->contents, g_strdup(path), digest);
    }
    return *digest;
}

static Digest observe_link(const World *world, const char *path)
{
    g_autofree char *target = g_file_read_link(path, NULL);
    return target ? digest_rooted(target, strlen(target), world->project->root) : DIGEST_UNKNOWN;
}

static Digest observe_listing(World *world, const char *path, const char *left_out)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    if (!folder)
        return DIGEST_UNKNOWN;
    Digest sum = digest_text("listing");
    for (const char *name = NULL; (name = g_dir_read_name(folder));) {
        g_autofree char *entry = g_build_filename(path, name, NULL);
        g_autofree char *between_slashes = g_strconcat("/", name, "/", NULL);
        if (strstr(left_out, between_slashes) || g_str_equal(name, "__pycache__") ||
            project_is_own_file(world->project, entry) ||
            patterns_match(world->project->settings->ignored_paths, project_relative(world->project, entry)))
            continue;
        sum =
            digest_add(sum, digest_mix_number(digest_text(name), world_status(world, entry)->st_mode & S_IFMT));
    }
    return sum;
}

GHashTable *world_words(World *world, const char *subject)
{
    GHashTable *words = g_hash_table_lookup(world->words, subject);
    if (words)
        return words;
    words = table_new(NULL);
    g_hash_table_insert(world->words, g_strdup(subject), words);
    g_autofree char *path = project_absolute(world->project, subject);
    g_autoptr(GMappedFile) file =
        S_ISREG(world_status(world, path)->st_mode) ? g_mapped_file_new(path, false, NULL) : NULL;
    const char *text = file ? g_mapped_file_get_contents(file) : NULL;
    size_t size = text ? g_mapped_file_get_length(file) : 0;
    g_autoptr(GString) word = g_string_new(NULL);
    bool is_text = size && !memchr(text, 0, MIN(size, 256));
    for (size_t at = 0; is_text && at <= size; at++) {
        if (at < size && (g_ascii_isalnum(text[at]) || text[at] == '_')) {
            g_string_append_c(word, text[at]);
        } else if (word->len) {
            if (!g_ascii_isdigit(*word->str))
                set_add(words, word->str);
            g_string_truncate(word, 0);
        }
    }
    return words;
}

bool world_variable_counts(const World *world, const char *name)
{
    static const char own[] =
        "_ PWD OLDPWD SHLVL LD_PRELOAD MAKEFLAGS MFLAGS MAKELEVEL MAKEOVERRIDES MAKE_TERMOUT MAKE_TERMERR "
        "MALLOC_PERTURB_ TEST_LOGS REC_TEST REC_DIR REC_ROOT REC_STORE REC_CACHE REC_LINK REC_MODE "
        "REC_VARIANT REC_ORDER_SEED";
    return !word_in(name, own) && !patterns_match(world->project->settings->ignored_variables, name);
}

static Digest observe_variable(const World *world, const char *name)
{
    return digest_mix_number(digest_text(name),
                             GPOINTER_TO_SIZE(g_hash_table_lookup(world->environment, name)));
}

/* Of the variables in a set of names or, without one, of all. */
static Digest observe_variables(const World *world, GHashTable *names)
{
    Digest sum = digest_text("variables");
    EACH_ENTRY (name, void, value, world->environment)
        if ((!names || g_hash_table_contains(names, name)) && world_variable_counts(world, name))
            sum = digest_add(sum, observe_variable(world, name));
    return sum;
}

static Digest observe_cpu(void)
{
    static const unsigned leaves[] = {0, 1, 7, 0x80000001};
    Digest digest = DIGEST_UNKNOWN;
    for (size_t i = 0; i < G_N_ELEMENTS(leaves); i++) {
        unsigned answer[4] = {0};
        __get_cpuid_count(leaves[i], 0, &answer[0], &answer[1], &answer[2], &answer[3]);
        answer[1] = leaves[i] == 1 ? 0 : answer[1]; /* the number of the core that answered */
        digest = digest_mix(digest, digest_bytes(answer, sizeof answer));
    }
    return digest;
}

static Digest observe_fingerprint(World *world)
{
    const Settings *settings = world->project->settings;
    Digest sum =
        digest_mix(digest_mix_number(digest_text("x86-64"), HASH_SCHEME), settings_hash_cases(settings));
    EACH_POINTER (const char, file, settings->fingerprint_files) {
        g_autofree char *path = path_resolve(file, world->project->root);
        sum = digest_add(sum, digest_mix(digest_text(file), observe_content(world, path)));
    }
    EACH_POINTER (const char, name, settings->fingerprint_variables)
        sum = digest_add(sum, observe_variable(world, name));
    /* Traces that were recorded while something was ignored know nothing of it. */
    EACH_POINTER (const char, pattern, settings->ignored_paths)
        sum = digest_add(sum, digest_mix_text(digest_text("path"), pattern));
    EACH_POINTER (const char, pattern, settings->ignored_variables)
        sum = digest_add(sum, digest_mix_text(digest_text("variable"), pattern));
    return sum;
}

static Digest observe_path(World *world, FactKind kind, const char *path, const char *name)
{
    const struct stat *status = world_status(world, path);
    switch (kind) {
    case FACT_SIZE:
    case FACT_KIND:
        return world_status_version(kind, status->st_mode, (uint64_t)status->st_size);
    case FACT_LINK:
        return observe_link(world, path);
    case FACT_LISTING:
        return observe_listing(world, path, name);
    case FACT_LEFT:
        if (!S_ISREG(status->st_mode) && !S_ISLNK(status->st_mode))
            return world_status_version(FACT_KIND, status->st_mode, 0);
        __attribute__((fallthrough));
    case FACT_SOURCE:
        return S_ISLNK(status->st_mode) ? observe_link(world, path) : observe_content(world, path);
    case FACT_MODULE:
    case FACT_CONTENT:
    case FACT_HANDOVER:
        return observe_content(world, path);
    default:
        return DIGEST_UNKNOWN;
    }
}

Digest world_observe(World *world, FactKind kind, const char *subject, const char *name)
{
    if (kind > FACT_MODULE && kind <= FACT_BINDINGS)
        return modules_observe(world, kind, subject, name);
    switch (kind) {
    case FACT_MENTIONED:
        return observe_variables(world, world_words(world, subject));
    case FACT_VARIABLE:
        return observe_variable(world, subject);
    case FACT_ENVIRONMENT:
        return observe_variables(world, NULL);
    case FACT_CPU:
        return observe_cpu();
    case FACT_FINGERPRINT:
        return observe_fingerprint(world);
    default: {
        g_autofree char *path = project_absolute(world->project, subject);
        return observe_path(world, kind, path, name);
    }
    }
}

bool world_holds(World *world, const Fact *fact)
{
    return digest_same(fact->version, world_observe(world, fact->kind, fact->subject, fact->name));
}
