#include "recorder/preload/run.h"

#include <elf.h>
#include <linux/limits.h>

#include "schemas/dump_format.h"

#define SEPARATOR "\037"

Run run;

/* Copies a path to where it outlives the stack, and the program's changes to its environment. */
static const char *keep(const char *path, size_t length)
{
    static char kept[4 * PATH_MAX];
    static size_t used;
    if (length >= sizeof kept - used)
        return "";
    char *copy = memcpy(kept + used, path, length);
    used += length + 1;
    return copy;
}

static const char *keep_absolute(const char *path, const char *suffix)
{
    TEXT(absolute);
    if (!text_add_absolute(&absolute, AT_FDCWD, path))
        return "";
    text_add(&absolute, suffix);
    return keep(absolute.bytes, absolute.length);
}

uint64_t run_new_id(void)
{
    const uint64_t parts[] = {system_now(), (uint64_t)SYS(SYS_gettid), run.self};
    return XXH64(parts, sizeof parts, 0);
}

bool run_is_preloaded_by(const char *value, Text *others)
{
    static const char name[] = "librec.so";
    bool found = false;
    bool first = true;
    for (size_t length = 0; *value; value += length + (value[length] != '\0')) {
        length = text_span(value, ": ");
        const char *base = value + length - (sizeof name - 1);
        if (length >= sizeof name - 1 && text_after(base, name) && (base == value || base[-1] == '/')) {
            found = true;
        } else if (others && length) {
            text_add(others, first ? "" : ":");
            text_add_bytes(others, value, length);
            first = false;
        }
    }
    return found;
}

void run_add_link(Text *text, uint64_t child)
{
    const uint64_t numbers[] = {run.id, run.self, child, (uint64_t)SYS(SYS_getpid), run.asks};
    const char *const paths[] = {run.dumps, run.cache, run.root};
    for (size_t i = 0; i < COUNT(numbers); i++) {
        text_add_number(text, numbers[i], 16);
        text_add(text, SEPARATOR);
    }
    for (size_t i = 0; i < COUNT(paths); i++) {
        text_add(text, paths[i]);
        text_add(text, SEPARATOR);
    }
}

static bool read_link(const char *link)
{
    uint64_t pid = 0;
    uint64_t *const numbers[] = {&run.id, &run.parent, &run.self, &pid, &run.asks};
    const char **const paths[] = {&run.dumps, &run.cache, &run.root};
    for (size_t i = 0; i < COUNT(numbers) + COUNT(paths); i++) {
        size_t length = text_span(link, SEPARATOR);
        if (!link[length])
            return false;
        if (i >= COUNT(numbers))
            *paths[i - COUNT(numbers)] = keep(link, length);
        for (size_t digit = 0; i < COUNT(numbers) && digit < length; digit++)
            *numbers[i] = *numbers[i] << 4 | (uint64_t)(link[digit] - (link[digit] > '9' ? 'a' - 10 : '0'));
        link += length + 1;
    }
    /* The link was for a program that could not be recorded, and this is one of its children. */
    if (pid != run.pid) {
        run.parent = run.self;
        run.self = run_new_id();
    }
    return true;
}

static char **remove_entry(char **entry)
{
    for (; *entry; entry++)
        entry[0] = entry[1];
    return entry - 1;
}

static void remove_link(char **environment)
{
    char **link = NULL;
    char **preload = NULL;
    for (char **entry = environment; *entry; entry++) {
        const char *libraries = text_after(*entry, PRELOAD_VARIABLE);
        link = text_after(*entry, LINK_VARIABLE) ? entry : link;
        preload = libraries && run_is_preloaded_by(libraries, NULL) ? entry : preload;
    }
    if (!link || !preload)
        return;
    remove_entry(link > preload ? link : preload);
    char **end = remove_entry(link > preload ? preload : link);
    /* Some runtimes walk past the environment to the auxiliary vector: the two free slots join it. */
    end[1] = (char *)AT_IGNORE;
}

static const char *find_root(void)
{
    TEXT(folder);
    if (!text_add_descriptor(&folder, AT_FDCWD))
        return "";
    for (size_t length = folder.length; length;
         length = (size_t)(text_base_name(folder.bytes) - folder.bytes) - 1) {
        static const char *const markers[] = {"/" SETTINGS_FILE, "/.git"};
        for (size_t i = 0; i < COUNT(markers); i++) {
            text_cut(&folder, length);
            text_add(&folder, markers[i]);
            if (!SYS(SYS_access, folder.bytes, 0))
                return keep(folder.bytes, length);
        }
        text_cut(&folder, length);
    }
    return keep_absolute("", "");
}

static void make_folders(const char *path, int mode)
{
    if (SYS(SYS_mkdir, path, mode) != -ENOENT)
        return;
    TEXT(partial);
    for (size_t length = 0; path[length];) {
        length += 1 + text_span(path + length + 1, "/");
        text_cut(&partial, 0);
        text_add_bytes(&partial, path, length);
        SYS(SYS_mkdir, partial.bytes, mode);
    }
}

/* Plans are code: nobody else may be able to write them. */
static bool is_private_folder(const char *path)
{
    struct stat status = {0};
    make_folders(path, 0700);
    return !SYS(SYS_stat, path, &status) && S_ISDIR(status.st_mode) && status.st_uid == SYS(SYS_geteuid) &&
           !(status.st_mode & (S_IWGRP | S_IWOTH)) && !SYS(SYS_access, path, 2);
}

static const char *find_cache(char **environment)
{
    static const char *const choices[][2] = {
        {"REC_CACHE=", ""}, {"XDG_CACHE_HOME=", "/reckon"}, {"HOME=", "/.cache/reckon"}};
    for (size_t i = 0; i < COUNT(choices); i++) {
        const char *base = text_variable(environment, choices[i][0]);
        const char *cache = base && *base ? keep_absolute(base, choices[i][1]) : "";
        if (*cache && is_private_folder(cache))
            return cache;
    }
    TEXT(spare);
    text_add(&spare, "/tmp/reckon-");
    text_add_number(&spare, (uint64_t)SYS(SYS_geteuid), 10);
    return is_private_folder(spare.bytes) ? keep(spare.bytes, spare.length) : "";
}

static void make_dump_folder(void)
{
    static const char patterns[] = IGNORE_FILE_HEAD "*" DUMP_SUFFIX "\n";
    make_folders(run.dumps, 0777);
    TEXT(path);
    text_add(&path, run.dumps);
    text_add(&path, "/.gitignore");
    long file = SYS(SYS_open, path.bytes, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return;
    if (system_may_grow_file(sizeof patterns))
        SYS(SYS_write, file, patterns, sizeof patterns - 1);
    SYS(SYS_close, file);
}

static void start_run(char **environment, const char *dumps, bool asks)
{
    run.asks = asks;
    const char *root = text_variable(environment, "REC_ROOT=");
    run.parent = 0;
    run.id = run.self = run_new_id();
    run.dumps = keep_absolute(dumps && *dumps ? dumps : DUMP_FOLDER, "");
    run.root = root && *root ? keep_absolute(root, "") : find_root();
    run.cache = find_cache(environment);
    if (*run.dumps)
        make_dump_folder();
}

bool run_join(char **environment, const char *library)
{
    const char *link = text_variable(environment, LINK_VARIABLE);
    const char *dumps = text_variable(environment, "REC_DIR=");
    run.pid = (uint64_t)SYS(SYS_getpid);
    run.environment = environment;
    run.library = keep_absolute(library, "");
    bool is_linked = link && read_link(link);
    if (link)
        remove_link(environment);
    /* `reckon run` gives only a folder. A recorded program may record something else, elsewhere. */
    if (link && *link == '/')
        start_run(environment, link, true);
    else if (!is_linked || (dumps && *dumps == '/' && !text_equal(dumps, run.dumps)))
        start_run(environment, dumps, false);
    return *run.dumps && *run.library;
}
