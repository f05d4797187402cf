#include "recorder/preload/exec.h"

#include <elf.h>
#include <unistd.h>

#include "recorder/preload/files.h"
#include "recorder/preload/modules.h"
#include "recorder/preload/run.h"

enum { SCRIPT_DEPTH = 4, ENTRIES_ON_STACK = 1024 };

static bool stopped_following;

void exec_stop_following(void)
{
    stopped_following = true;
}

static Dump__Cause check_elf(long file, const Elf64_Ehdr *header)
{
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != EM_X86_64)
        return DUMP__CAUSE__FOREIGN_PROGRAM;
    Elf64_Phdr segment = {0};
    for (size_t i = 0; i < header->e_phnum; i++) {
        if (SYS(SYS_pread64, file, &segment, sizeof segment, header->e_phoff + i * sizeof segment) !=
            sizeof segment)
            break;
        if (segment.p_type != PT_INTERP)
            continue;
        char loader[256] = "";
        SYS(SYS_pread64, file, loader, sizeof loader - 1, segment.p_offset);
        files_note(AT_FDCWD, loader, DUMP__ACCESS__LOADER, NULL);
        return text_after(text_base_name(loader), "ld-musl") ? DUMP__CAUSE__FOREIGN_PROGRAM : DUMP__CAUSE__NONE;
    }
    return DUMP__CAUSE__STATIC_PROGRAM;
}

/* Why the program that this file leads to cannot be recorded. A script is an input, and names another file. */
static Dump__Cause check_program(const char *program)
{
    union {
        Elf64_Ehdr elf;
        char text[256];
    } head = {.text = ""};
    TEXT(path);
    text_add(&path, program);
    for (int depth = 0; depth <= SCRIPT_DEPTH; depth++) {
        long file = SYS(SYS_open, path.bytes, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (file < 0)
            break;
        struct stat status = {0};
        SYS(SYS_fstat, file, &status);
        memset(&head, 0, sizeof head);
        SYS(SYS_read, file, &head, sizeof head - 1);
        bool is_elf = !memcmp(head.text, ELFMAG, SELFMAG);
        Dump__Cause cause = is_elf ? check_elf(file, &head.elf) : DUMP__CAUSE__NONE;
        SYS(SYS_close, file);
        bool changes_id = (status.st_mode & S_ISUID && status.st_uid != SYS(SYS_getuid)) ||
                          (status.st_mode & S_ISGID && status.st_gid != SYS(SYS_getgid));
        if (is_elf)
            return changes_id ? DUMP__CAUSE__SET_ID_PROGRAM : cause;

        files_note(AT_FDCWD, path.bytes, DUMP__ACCESS__READ | DUMP__ACCESS__LOADER, NULL);
        const char *interpreter = text_after(head.text, "#!");
        if (!interpreter)
            break;
        while (*interpreter == ' ' || *interpreter == '\t')
            interpreter++;
        text_cut(&path, 0);
        text_add_bytes(&path, interpreter, text_span(interpreter, " \t\n"));
        files_note(AT_FDCWD, path.bytes, DUMP__ACCESS__LOADER, NULL);
    }
    return DUMP__CAUSE__NONE;
}

static bool should_follow(const char *path, Dump__Cause cause)
{
    /* The loader would complain aloud about a library that it cannot read. */
    if (stopped_following || SYS(SYS_access, run.library, R_OK))
        return false;
    /* A static tool of the system, as valgrind's are, may go on to load or start a program that we can record.
     */
    return !cause || (cause == DUMP__CAUSE__STATIC_PROGRAM && !text_after(path, run.root));
}

/* The loader heeds the last LD_PRELOAD. The user's own stays, less the recorder, for the child to see. */
static void build_environment(char *const *given, uint64_t child, Text *texts, char **entries)
{
    size_t count = 0;
    bool names_recorder = false;
    const char *libraries = "";
    for (; *given; given++) {
        const char *value = text_after(*given, PRELOAD_VARIABLE);
        libraries = value ? value : libraries;
        if (value && run_is_preloaded_by(value, NULL))
            names_recorder = true;
        else if (!text_after(*given, LINK_VARIABLE))
            entries[count++] = *given;
    }
    text_add(texts, PRELOAD_VARIABLE);
    run_is_preloaded_by(libraries, texts);
    bool has_others = texts->length >= sizeof PRELOAD_VARIABLE;
    text_add_bytes(texts, "", 1);

    size_t preload = texts->length;
    text_add(texts, PRELOAD_VARIABLE);
    run_is_preloaded_by(libraries, texts);
    text_add(texts, has_others ? ":" : "");
    text_add_bytes(texts, run.library, strlen(run.library) + 1);
    size_t link = texts->length;
    text_add(texts, LINK_VARIABLE);
    run_add_link(texts, child);

    if (names_recorder && has_others)
        entries[count++] = texts->bytes;
    if (child && !texts->broken) {
        entries[count++] = texts->bytes + preload;
        entries[count++] = texts->bytes + link;
    }
    entries[count] = NULL;
}

/* The number of strings, or -1 if the kernel will find a bad pointer. */
static long count_strings(char *const *list)
{
    uintptr_t checked_page = 0;
    for (long count = 0;; count++) {
        if ((!count || (uintptr_t)&list[count] % PAGE < sizeof *list) &&
            !system_can_read(&list[count], sizeof *list))
            return -1;
        if (!list[count])
            return count;
        if (!system_can_read_more_text(list[count], &checked_page))
            return -1;
    }
}

static long exec_with_recorder(const Exec *exec, size_t variable_count, uint64_t child)
{
    /* A vfork child's mappings stay in its parent, so usual sizes live on the stack. */
    size_t entry_count = variable_count + 4;
    char *on_stack[entry_count < ENTRIES_ON_STACK ? entry_count : 1];
    char **entries = on_stack;
    if (entry_count >= ENTRIES_ON_STACK)
        entries = system_map(NULL, entry_count * sizeof *entries, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!entries)
        return -E2BIG;
    char room[2048];
    TEXT(texts);
    text_use(&texts, room, sizeof room);
    build_environment(exec->environment, child, &texts, entries);

    long error = exec->folder == AT_FDCWD && !exec->flags
                     ? SYS(SYS_execve, exec->path, exec->arguments, entries)
                     : SYS(SYS_execveat, exec->folder, exec->path, exec->arguments, entries, exec->flags);
    if (entries != on_stack)
        SYS(SYS_munmap, entries, entry_count * sizeof *entries);
    return error;
}

void exec_observe(Exec exec)
{
    static char *const nothing[] = {NULL};
    exec.arguments = exec.arguments ? exec.arguments : nothing;
    exec.environment = exec.environment ? exec.environment : nothing;
    if (!system_can_read_text(exec.path))
        return;
    files_note(exec.folder, exec.path, DUMP__ACCESS__LOADER, NULL);
    struct stat status = {0};
    if (SYS(SYS_newfstatat, exec.folder, exec.path, &status, AT_EMPTY_PATH) || !S_ISREG(status.st_mode))
        return;
    long variable_count = count_strings(exec.environment);
    if (variable_count < 0 || count_strings(exec.arguments) < 0)
        return;

    TEXT(path);
    text_add_absolute(&path, exec.folder, exec.path);
    Dump__Cause cause = check_program(path.bytes);
    uint64_t child = run_new_id();
    if ((uint64_t)SYS(SYS_getpid) == run.pid)
        modules_seal();
    event_write(&(Event){.kind = DUMP__KIND__EXEC,
                         .number = child,
                         .detail = cause,
                         .name = text_variable(exec.environment, "REC_TEST="),
                         .path = path.bytes,
                         .status = &status,
                         .arguments = exec.arguments,
                         .environment = exec.environment});
    files_forget(); /* what a vfork child noted is news in its parent */

    /* If only our two variables made it too big, the program's own call will go through. */
    if (exec_with_recorder(&exec, (size_t)variable_count, should_follow(path.bytes, cause) ? child : 0) !=
        -E2BIG)
        event_write(&(Event){.kind = DUMP__KIND__EXEC_FAILED, .number = child});
}
