#include "recorder/preload/company.h"

#include "recorder/preload/run.h"
#include "recorder/preload/system.h"
#include "schemas/dump_format.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>

enum { THREAD_SLOTS = 1024, THREAD_CLOCK = 6 /* CPUCLOCK_PERTHREAD_MASK | CPUCLOCK_SCHED */ };

typedef struct {
    uint64_t inode, offset;
    unsigned short size;
    unsigned char type;
    char name[];
} FolderEntry;

static bool has_started_thread, has_started_child;
static bool has_threads, has_children;

/* A cache of hashes of a thread and its CPU time: losing one only counts the thread as having run. */
static uint64_t last_seen[THREAD_SLOTS];

void company_expect(bool is_thread)
{
    __atomic_store_n(is_thread ? &has_started_thread : &has_started_child, true, __ATOMIC_RELAXED);
}

bool company_is_absent(void)
{
    return !has_threads && !has_children;
}

static void note_thread(Notes *notes, long thread)
{
    /* One that has been joined is listed for a moment longer, but has given up its list of robust futexes. */
    void *futexes = &futexes;
    size_t size = 0;
    struct timespec used = {0};
    SYS(SYS_get_robust_list, thread, &futexes, &size);
    if (!futexes || SYS(SYS_clock_gettime, (int)(~(unsigned)thread << 3 | THREAD_CLOCK), &used))
        return;
    uint64_t seen = nanoseconds(used) << 22 ^ (uint64_t)thread;
    notes_add(notes, (uint32_t)thread * 2 + (last_seen[thread % THREAD_SLOTS] != seen));
    last_seen[thread % THREAD_SLOTS] = seen;
}

static void note_threads(Notes *notes, long own)
{
    static uint64_t entries[512];
    long folder = SYS(SYS_open, "/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    long size = 0;
    has_threads = folder < 0;
    notes_begin(notes, DUMP__NOTE__THREADS, 0);
    while ((size = SYS(SYS_getdents64, folder, entries, sizeof entries)) > 0) {
        for (long at = 0; at < size;) {
            const FolderEntry *entry = (const FolderEntry *)&entries[(size_t)at / sizeof *entries];
            long thread = 0;
            for (const char *digit = entry->name; *digit >= '0'; digit++)
                thread = thread * 10 + *digit - '0';
            has_threads |= thread && thread != own;
            if (thread && thread != own && (uint64_t)thread != run.pid)
                note_thread(notes, thread);
            at += entry->size;
        }
    }
    notes_end(notes);
    notes->signs |= size < 0 ? DUMP__SIGN__UNSURE : 0;
    SYS(SYS_close, folder);
}

void company_note(Notes *notes, long thread)
{
    bool is_new = __atomic_exchange_n(&has_started_thread, false, __ATOMIC_RELAXED);
    notes->signs |= is_new ? DUMP__SIGN__STARTED_THREAD : 0;
    if (is_new || has_threads)
        note_threads(notes, thread);
    siginfo_t child;
    if (__atomic_exchange_n(&has_started_child, false, __ATOMIC_RELAXED) || has_children)
        has_children = SYS(SYS_waitid, P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL, NULL) != -ECHILD;
    notes->signs |= has_children ? DUMP__SIGN__HAS_CHILDREN : 0;
}
