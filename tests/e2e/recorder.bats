#!/usr/bin/env bats
# Recording changes nothing, and says so when it cannot see.
load helpers

WORK='__attribute__((noinline)) int work(int x) { return x * 2; }'

subject() {
    program tests/subject.c "$1" "$WORK"$'\n'"${2:-}"
    bystander
}

breaks_work() {
    breaks "${1:-tests/subject.c}" 'x * 2' 'x * 3'
}

@test "librec.so needs no library and exports nothing" {
    fails grep NEEDED <(readelf -d "$BUILD/lib/librec.so")
    same "$(nm -D --defined-only "$BUILD/lib/librec.so")" ''
}

@test "the three steps work by their bare names, from an installed and moved tree" {
    make -s -C "$TOP" BUILD="${BUILD#"$(cd "$TOP" && pwd)"/}" install DESTDIR="$SCRATCH/stage" PREFIX=/opt
    mv "$SCRATCH/stage/opt" "$SCRATCH/moved"
    subject 'volatile int x = 2; return work(x) == 4;'
    make -s
    LD_LIBRARY_PATH=../moved/lib LD_PRELOAD=librec.so make -s test
    ../moved/bin/analyze dumps/
    same "$(LD_LIBRARY_PATH=../moved/lib ../moved/bin/select)" ''
    same "$(ls dumps)$(git status --porcelain dumps .reckon)" ''
}

@test "a dump is protobuf, also after SIGKILL" {
    subject 'raise(SIGKILL); return 1;'
    make -s
    fails reckon record -- out/subject
    has "$(protoc-c --decode dump.Dump -I "$TOP" schemas/dump.proto <dumps/*.dump)" 'counters {'
}

@test "children see the environment that they were given" {
    script tests/subject.sh 'env -i /usr/bin/env; env -i A=1 LD_PRELOAD=libm.so.6 /usr/bin/env; env | grep -v ^_= | sort'
    record
}

@test "the auxiliary vector still follows the environment" {
    put tests/subject.c '#include <elf.h>' 'int main(int count, char **words, char **rest) { while (*rest++);' \
        'for (Elf64_auxv_t *entry = (void *)rest; entry->a_type; entry++) if (entry->a_type == AT_PAGESZ) return 0; return 1; }'
    record
    has "$(reckon status)" '0 failed'
}

@test "descriptors, errno, children and signals are as they were, on a cold cache too" {
    subject 'sigset_t set; sigfillset(&set); sigprocmask(SIG_BLOCK, &set, 0); errno = EDOM;
             int file = open("Makefile", O_RDONLY), kept = errno == EDOM; dlopen("libm.so.6", RTLD_NOW); sigpending(&set);
             printf("%d %d %d %d\n", file, kept, sigismember(&set, SIGCHLD), waitpid(-1, 0, WNOHANG | __WALL)); return 1;'
    REC_CACHE=$SCRATCH/cold record
    selects
}

@test "bad pointers give EFAULT" {
    subject 'char *volatile bad = (char *)8, *page = mmap(0, 8192, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *words[] = {bad, 0};
             memset(page, 0x61, 4096); munmap(page + 4096, 4096);
             return open(bad, O_RDONLY) < 0 && errno == EFAULT && open(page + 4000, O_RDONLY) < 0 && errno == EFAULT &&
                    execv("/bin/true", words) < 0 && errno == EFAULT;' '#include <sys/mman.h>'
    record
    selects
}

@test "hot probes retire while other threads run them" {
    subject 'pthread_t threads[4]; void *fine = 0; long all = 1; for (int i = 0; i < 4; i++) pthread_create(&threads[i], 0, spin, 0);
             for (int i = 0; i < 4; i++) { pthread_join(threads[i], &fine); all &= (long)fine; }
             return all && *(volatile unsigned char *)work != 0xe9;' \
        'static void *spin(void *unused) { for (volatile int i = 0; i < 2000000; i++) if (work(i) != i + i) return 0; return (void *)1; }'
    breaks_work
}

@test "a cancelled thread runs its destructors" {
    put tests/subject.cc '#include <fcntl.h>' '#include <pthread.h>' '#include <unistd.h>' 'static int cleaned;' \
        'struct Guard { ~Guard() { cleaned++; } };' 'static int ends[2]; static volatile bool started;' \
        'static void *loop(void *blocks) { Guard guard; char c; started = true;' \
        '  for (;;) if (blocks) c = read(ends[0], &c, 1); else open("/nowhere", O_RDONLY); }' \
        'int main() { if (pipe(ends)) return 2; for (long i = 0; i < 2000; i++) { pthread_t t; started = false;' \
        '  pthread_create(&t, 0, loop, (void *)(long)(i % 10 == 0)); while (!started) sched_yield(); pthread_cancel(t); pthread_join(t, 0); }' \
        '  return cleaned != 2000; }'
    record
    selects
}

@test "an exception passes a call that a probe has moved" {
    pair
    put lib/a.cc '__attribute__((noinline)) void raise(int x) { throw x * 2; }' \
        '__attribute__((noinline)) int middle(int x) { raise(x); return 0; }' \
        'extern "C" int subject() { volatile int x = 2; try { return middle(x); } catch (int y) { return y == 4; } }'
    breaks_work lib/a.cc
}

@test "code that a forked child or a killed child ran" {
    put tools/child.c '#include <unistd.h>' "$WORK" 'int main(int count, char **words) { char c = work(count); if (write(1, &c, 1)) pause(); }'
    program tests/subject.c 'int ends[2]; char c = 0; pid_t child = pipe(ends) ? -1 : vfork();
        if (!child) { dup2(ends[1], 1); execle("out/child", "child", NULL, NULL); _exit(1); }
        return read(ends[0], &c, 1) == 1 && !kill(child, SIGKILL) && wait(0) == child && c == 2;'
    program tests/forks.c 'int status; volatile int x = 2; if (!fork()) _exit(work(x) != 4); wait(&status); return !status;' "$WORK"
    breaks_work tools/child.c
    edit tests/forks.c 'x * 2' 'x * 3'
    make -s
    selects out/forks out/subject
}

@test "a system call by instruction, by syscall() and in a library's constructor" {
    touch a b c
    put shared/early.c '#include <unistd.h>' 'int early; __attribute__((constructor)) static void look(void) { early = !access("c", 0); }'
    put local.mk 'LIBS = -learly'
    subject 'long result = 21; __asm__ volatile("syscall" : "+a"(result) : "D"("a"), "S"(0L) : "rcx", "r11", "memory");
             return !result && !syscall(21, "b", 0) && early;' 'extern int early;'
    record
    for file in a b c; do
        rm "$file"
        because out/subject R3 "path $file is gone"
    done
}

@test "many paths from many threads all reach the dump" {
    subject 'pthread_t threads[4]; for (long i = 0; i < 4; i++) pthread_create(&threads[i], 0, look, (void *)i);
             for (int i = 0; i < 4; i++) pthread_join(threads[i], 0); return 1;' \
        'static void *look(void *id) { char name[32]; for (int i = 0; i < 5000; i++) { sprintf(name, "no-%ld-%d", (long)id, i); access(name, 0); } return 0; }'
    record
    same "$(reckon explain --json out/subject | grep -c 'path no-')" 20000
}

@test "a program that patches its own code" {
    subject 'volatile int x = 2; char *code = (char *)work; mprotect((void *)((long)code & -4096L), 8192, 7);
             for (int i = 0; i < 5000; i++) if (work(x) != 4) return 0; *code = 0xc3; return 1;' '#include <sys/mman.h>'
    breaks_work
}

@test "ASan, UBSan and TSan, with options of the program's own" {
    for sanitizer in address,undefined thread; do
        subject 'volatile int x = 2; return work(x) == 4;' 'const char *__asan_default_options(void) { return "detect_leaks=1"; }'
        export FLAGS="-O1 -g -fsanitize=$sanitizer"
        make -s
        out/subject || skip "$sanitizer does not run on this kernel"
        breaks_work
    done
}

@test "a leak that only LeakSanitizer reports fails the test" {
    subject 'for (int i = 0; i < 9; i++) printf("%.0s", strdup("lost")); return 1;'
    FLAGS='-g -fsanitize=address' make -s
    fails reckon record -- make -sk test
    reckon analyze
    because out/subject R9 'failed last time'
}

@test "valgrind, on a cold cache" {
    subject 'for (volatile int i = 0; i < 5000; i++) if (work(i) != i + i) return 0; return !access("Makefile", 0);'
    put local.mk 'WRAPPER = valgrind -q --leak-check=full --show-leak-kinds=all --error-exitcode=9'
    FLAGS='-O2 -gdwarf-4' REC_CACHE=$SCRATCH/cold breaks_work
}

@test "valgrind has nothing to say about a preload that clang has built" {
    make -sC "$TOP" CC=clang BUILD="$SCRATCH/by-clang" "$SCRATCH/by-clang/lib/librec.so"
    same "$(LD_PRELOAD=$SCRATCH/by-clang/lib/librec.so outcome valgrind -q /bin/true)" 'exit 0'
}

@test "valgrind that follows children logs the test alone" {
    subject 'volatile int x = 2; return work(x) == 4;'
    put local.mk "WRAPPER = valgrind --trace-children=yes --log-file=$SCRATCH/log"
    FLAGS='-O2 -gdwarf-4' make -s test
    plain=$(wc -l <"$SCRATCH/log")
    REC_CACHE=$SCRATCH/cold reckon record -- make -s test
    [ "$(cut -d= -f3 "$SCRATCH/log" | sort -u | wc -l)" = 1 ]
    [ "$(wc -l <"$SCRATCH/log")" = "$plain" ]
}

@test "an error that only valgrind reports is no pass" {
    subject 'char *volatile text = malloc(1); text[1] = 0; return 1;'
    put local.mk 'WRAPPER = valgrind -q --error-exitcode=9'
    FLAGS=-gdwarf-4 make -s
    fails reckon record -- make -sk test
    reckon analyze
    has "$(reckon select)" out/subject
}

@test "a program with its own allocator" {
    subject 'volatile int x = 2; return dlopen("libm.so.6", RTLD_NOW) && work(x) == 4;' \
        'static _Alignas(16) char pool[1 << 20]; static size_t used;
         void *malloc(size_t size) { used += (size + 15) & -16; return pool + sizeof pool - used; } void free(void *p) {}
         void *calloc(size_t count, size_t size) { return malloc(count * size); }
         void *realloc(void *p, size_t size) { return p ? memmove(malloc(size), p, size) : malloc(size); }'
    FLAGS='-O1 -g -fno-builtin' breaks_work
}

@test "a static program is incomplete" {
    put tools/static.c 'extern char **environ; int main(void) { return *environ != 0; }'
    put local.mk 'TOOL_LIBS = -static'
    subject 'return !system("env -i out/static");'
    incomplete 'a static program'
}

@test "Go code is incomplete" {
    subject 'return 1;' '__attribute__((section(".go.buildinfo"), used)) static char mark[32] = "Go buildinf:";'
    incomplete 'Go code'
}

@test "io_uring is incomplete" {
    subject 'char parameters[120] = {0}; syscall(425, 1, parameters); return 1;'
    incomplete io_uring
}

@test "seccomp is incomplete, and the recorder makes no call after it" {
    subject 'if (prctl(PR_SET_SECCOMP, 1)) return 1; char c; for (volatile int i = 0; i < 5000; i++) work(i); syscall(60, read(0, &c, 1));' \
        '#include <sys/prctl.h>'
    incomplete 'a seccomp sandbox'
}

locked_in() {
    subject "unsigned long all_files = 0x1fff; int rules = syscall(444, &all_files, sizeof all_files, 0);
             if (rules < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || syscall(446, rules, 0)) return 0; $1" '#include <sys/prctl.h>'
    make -s
    out/subject || skip 'needs Landlock'
}

@test "under Landlock, functions and lookups are still recorded" {
    locked_in 'volatile int x = 2; return access("flag", 0) && work(x) == 4;'
    changes touch flag
    rm flag
    breaks_work
}

@test "under Landlock, a dump that would have to grow is incomplete" {
    locked_in 'char name[32]; for (int i = 0; i < 5000; i++) { sprintf(name, "no-%d", i); access(name, 0); } return 1;'
    incomplete 'a cut-off or damaged dump'
}

@test "a namespace is incomplete" {
    subject 'unshare(CLONE_NEWUSER); return 1;'
    incomplete 'a namespace'
}

@test "a second libc is incomplete" {
    subject 'return dlmopen(LM_ID_NEWLM, "libm.so.6", RTLD_NOW) != NULL;'
    incomplete 'a second libc'
}

@test "a debugger is incomplete" {
    subject 'if (!fork()) { ptrace(PTRACE_TRACEME, 0, 0, 0); _exit(0); } return wait(0) > 0;' '#include <sys/ptrace.h>'
    incomplete 'a debugger'
}

@test "a tracer sees none of the recorder's calls" {
    subject 'return !system("strace -qq -e trace=open,mkdir,writev /bin/true");'
    incomplete 'a debugger'
}

@test "many jobs on a cold cache" {
    subject 'volatile int x = 2; return work(x) == 4;'
    make -s
    REC_CACHE=$SCRATCH/cold record sh -c 'for i in $(seq 40); do out/subject $i 0<&0 & done; wait' </dev/null
    has "$(reckon status)" '40 traced'
}

@test "code that cannot be made writable is incomplete" {
    put tools/child.c 'int main(void) { return 0; }'
    subject 'if (prctl(65, 1, 0, 0, 0)) return !puts("no MDWE"); return !system("out/child");' '#include <sys/prctl.h>'
    make -s
    out/subject || skip 'needs Linux 6.3'
    incomplete 'code that cannot be patched'
}

@test "a system call outside every function is incomplete" {
    subject 'return !bare("Makefile", 0);' 'long bare(const char *, long); __asm__(".text; bare: mov $21, %eax; syscall; ret");'
    incomplete 'a system call that cannot be hooked'
}

@test "a dump that cannot grow changes nothing, and is incomplete" {
    subject 'struct rlimit limit = {4096, 4096}; char name[32]; setrlimit(RLIMIT_FSIZE, &limit);
             for (int i = 0; i < 2000; i++) { sprintf(name, "no-%d", i); access(name, 0); } return 1;' '#include <sys/resource.h>'
    incomplete 'a cut-off or damaged dump'
}

@test "a damaged plan is made again, and a cache that others can write is not used" {
    export REC_CACHE=$SCRATCH/cache
    subject 'volatile int x = 2; return work(x) == 4;'
    record
    for plan in "$REC_CACHE"/*.plan; do printf XXXX | dd of="$plan" bs=1 seek=40 conv=notrunc status=none; done
    breaks_work
    mkdir -m 777 ../open
    REC_CACHE=../open XDG_CACHE_HOME=$SCRATCH/xdg reckon record -- true
    same "$(ls ../open)" ''
    has "$(ls "$SCRATCH/xdg/reckon")" .plan
}

@test "a runner that cannot be followed runs everything" {
    bystander
    make -s
    cp "$BUILD/lib/librec.so" .. # without the planner
    LD_PRELOAD=$SCRATCH/librec.so make -s test
    reckon analyze
    runs_everything 'could not be attributed'
}

@test "the build stops on another CPU" {
    script ../cross.sh 'echo aarch64-linux-gnu'
    has "$(outcome make -C "$TOP" CC="$SCRATCH/cross.sh")" 'builds for no other CPU'
}
