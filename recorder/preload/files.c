#include "recorder/preload/files.h"

#include "recorder/preload/text.h"

enum { RECENT_COUNT = 2048 };
enum { CHANGES = DUMP__ACCESS__WRITE | DUMP__ACCESS__CREATE | DUMP__ACCESS__REPLACE | DUMP__ACCESS__REMOVE };

/* A cache of hashes: losing one only repeats an event. The generation is part of each. */
static uint64_t recent[RECENT_COUNT];
static uint64_t generation = 1;

void files_forget(void)
{
    __atomic_fetch_add(&generation, 1, __ATOMIC_RELAXED);
}

static uint64_t key_of(const char *text, uint64_t details)
{
    return XXH64(text, strlen(text), __atomic_load_n(&generation, __ATOMIC_RELAXED) << 16 | details);
}

static bool is_recent(uint64_t key)
{
    return __atomic_load_n(&recent[key % RECENT_COUNT], __ATOMIC_RELAXED) == key;
}

/* Only after the event is written: another thread may act on it, and end the process, at any time. */
static void make_recent(uint64_t key)
{
    __atomic_store_n(&recent[key % RECENT_COUNT], key, __ATOMIC_RELAXED);
}

static void write_access(int folder, const char *path, unsigned access, const char *target,
                         const char *absolute)
{
    struct stat status = {0};
    int flags = AT_EMPTY_PATH | (access & DUMP__ACCESS__NOFOLLOW ? AT_SYMLINK_NOFOLLOW : 0);
    long result = SYS(SYS_newfstatat, folder, path, &status, flags);
    if (result == -EBADF || result == -ENAMETOOLONG)
        return;
    if (!absolute)
        event_blind(DUMP__CAUSE__UNKNOWN_PATH, path);
    else
        event_write(&(Event){
            .kind = DUMP__KIND__PATH, .name = target, .path = absolute, .access = access, .status = &status});
}

void files_note(int folder, const char *path, unsigned access, const char *target)
{
    if (!system_can_read_text(path))
        return;
    TEXT(absolute);
    /* A descriptor's number says nothing about which folder it is. */
    bool by_descriptor = folder != AT_FDCWD && *path != '/';
    bool resolved = by_descriptor && text_add_absolute(&absolute, folder, path);
    uint64_t key = key_of(resolved ? absolute.bytes : path, access);
    if (is_recent(key) && resolved == by_descriptor)
        return;
    resolved = resolved || text_add_absolute(&absolute, folder, path);
    write_access(folder, path, access, target, resolved ? absolute.bytes : NULL);
    if (access & CHANGES)
        files_forget();
    else if (resolved)
        make_recent(key);
}

void files_note_name(Dump__Kind kind, const char *name)
{
    uint64_t key = key_of(name, (uint64_t)kind << 12);
    if (is_recent(key))
        return;
    event_write(&(Event){.kind = kind, .name = name});
    make_recent(key);
}

void files_note_input(void)
{
    static uint64_t noted_generation;
    uint64_t current = __atomic_load_n(&generation, __ATOMIC_RELAXED);
    if (noted_generation == current)
        return;
    struct stat status = {0};
    uint64_t stream = event_stream(0, &status);
    TEXT(path);
    bool is_file = S_ISREG(status.st_mode) && text_add_descriptor(&path, 0);
    if ((stream & STREAM_KIND) != STREAM_QUIET)
        event_write(&(Event){.kind = DUMP__KIND__STDIN,
                             .number = stream,
                             .path = is_file ? path.bytes : NULL,
                             .access = DUMP__ACCESS__READ,
                             .status = &status});
    noted_generation = current;
}
