#!/usr/bin/env bats
# What cases inherit from their program and from each other.
load helpers

# cases DECLARATIONS BODY...: a program whose cases a, b, c and so on pass if their bodies return true.
cases() {
    local letters=abcdefgh names='' lines=("$1") body name
    shift
    for body; do
        name=${letters:$((${#lines[@]} - 1)):1}
        lines+=("static int case_$name(void) { $body }")
        names+="case_$name, "
    done
    program "tests/unit.${SUFFIX:-c}" "static int (*volatile const all[])(void) = {$names}; int ok = 1;
        for (unsigned i = 0; i < sizeof all / sizeof *all; i++) {
            char name[] = {(char)('a' + i), 0};
            if (rec_begin(name)) { int passed = !!all[i](); rec_end(passed); ok &= passed; }
        }
        return ok && (${FINALLY:-1});" "$(printf '%s\n' '#include "rec.h"' "${lines[@]}")"
    put local.mk "override FLAGS += -I$TOP/recorder/preload ${MORE_FLAGS:-}"
}

# picks FILE OLD NEW CASE...: after recording, that edit selects exactly these cases.
picks() {
    record
    selects
    edit "$1" "$2" "$3"
    make -s
    shift 3
    selects "${@/#/out/unit::}"
}

answer() {
    put lib/answer.c 'int answer(void) { return 42; }'
}

@test "a hot function counts for each case that calls it, and for no other" {
    answer
    local loop='int sum = 0; for (int i = 0; i < 9000; i++) sum += answer(); return sum;'
    cases 'int answer(void);' "$loop" 'return 1;' "$loop" 'return answer();'
    picks lib/answer.c 42 43 a c d
}

@test "a one-time initializer is inherited without the case that ran it" {
    put lib/answer.cc 'int answer() { return 42; }' 'int other() { return 1; }'
    SUFFIX=cc cases 'int answer(), other(); static int get() { static int value = answer(); return value; }' \
        'return get() && other();' 'return get() == 42;' 'return 1;'
    picks lib/answer.cc 'return 1' 'return 2' a
    edit lib/answer.cc 42 43
    make -s
    selects out/unit::{a,b}
    because out/unit::b R2 'it inherits that from the one-time initializer of unit.cc:get()::value'
    has "$(reckon explain out/unit::b)" 'It inherits the one-time initializer of'
    has "$(reckon explain --json out/unit::b | jq -c .inherits)" 'function answer() in out/unit'
}

@test "a case that reads a global runs with the case that left it" {
    answer
    cases 'int answer(void); int left;' 'left = 7; return 1;' 'return 1;' 'return left == 7 && answer();'
    picks lib/answer.c 42 43 a c
    because out/unit::a R3 'what was left in left'
    has "$(live)" 'exit 0'
    selects
}

@test "a global that a case only overwrites, or puts back, links nothing" {
    answer
    cases 'int answer(void); volatile int last, mode;' 'last = 1; mode = 1; mode = 0; return 1;' \
        'last = 2; return answer() && !mode;' 'return 1;'
    picks lib/answer.c 42 43 b
}

@test "a global that is changed through a pointer links every later case" {
    answer
    cases 'int answer(void); static int value, *volatile to; __attribute__((constructor)) static void aim(void) { to = &value; }' \
        'return 1;' '*to = answer(); return 1;' 'return *to == 42;'
    picks lib/answer.c 42 43 b c
}

@test "a cache on the heap hands on its inputs, and the functions that fill it" {
    answer
    put data.txt 5
    put lib/cache.c '#include <stdio.h>' '#include <stdlib.h>' 'int answer(void);' 'static int *cache;' \
        '__attribute__((constructor)) static void make(void) { cache = calloc(1, sizeof *cache); }' \
        'int get(void) { if (!*cache) *cache = answer() + fgetc(fopen("data.txt", "r")); return *cache; }'
    cases 'int get(void);' 'return get();' 'return get() == 95;' 'return 1;'
    picks data.txt 5 6 a b
    edit data.txt 6 5
    edit lib/answer.c 42 43
    make -s
    selects out/unit::{a,b}
}

@test "so does a thread-local" {
    answer
    cases 'int answer(void); static __thread int known; __attribute__((noipa)) static int get(void) { return known ? known : (known = answer()); }' \
        'return get();' 'return get() == 42;' 'return 1;'
    picks lib/answer.c 42 43 a b
}

@test "a variable, a file and a directory that a case leaves link it to those that use them" {
    answer
    cases 'int answer(void);' 'return !setenv("LEFT", answer() == 42 ? "y" : "n", 1);' 'return *getenv("LEFT") == 121;' \
        'return !getenv("OTHER");' 'FILE *f = fopen("out/left", "w"); fputc(answer(), f); return !fclose(f);' \
        'return fgetc(fopen("out/left", "r")) == 42;' 'return !fclose(fopen("out/left", "w"));' \
        'return !chdir(answer() == 42 ? "lib" : "out");' 'return !access("answer.c", F_OK);'
    picks lib/answer.c 42 43 a b d e g h
}

@test "an ignored path links no cases" {
    answer
    put reckon.ini '[ignore]' 'paths = out/log'
    cases 'int answer(void); static int note(void) { return !fclose(fopen("out/log", "a")); }' 'return note();' 'return note() && answer();' 'return note();'
    picks lib/answer.c 42 43 b
}

@test "a thread that outlives its case belongs to the cases that it overlaps" {
    answer
    cases 'int answer(void); static int jobs[2], results[2];
        __attribute__((constructor)) static void plumb(void) { pipe(jobs); pipe(results); }
        static void *work(void *unused) { char c = answer(); write(results[1], &c, 1); read(jobs[0], &c, 1); write(results[1], "*", c == 42); return 0; }
        static char take(void) { char c = 0; read(results[0], &c, 1); return c; }' \
        'return 1;' 'pthread_t t; pthread_create(&t, 0, work, 0); return take();' \
        'write(jobs[1], "*", 1); int c = take(); usleep(100000); return c;' 'return 2;'
    picks lib/answer.c 42 43 b c
}

@test "a thread that its case joins, and a child that its case waits for, belong to that case alone" {
    answer
    put tools/helper.c 'int main(void) { return 0; }'
    cases 'int answer(void); static void *work(void *unused) { return (void *)(long)answer(); }' \
        'pthread_t t; void *r; pthread_create(&t, 0, work, 0); pthread_join(t, &r); return r != 0;' \
        'int s; if (!fork()) _exit(answer()); wait(&s); return s != 0;' 'return !system("out/helper");' 'return 1;'
    picks lib/answer.c 42 43 a b
    edit lib/answer.c 43 42
    edit tools/helper.c 0 1
    make -s
    selects out/unit::c
}

@test "a forked child that outlives its case belongs to the cases that it overlaps" {
    answer
    cases 'int answer(void); static int jobs[2], results[2]; __attribute__((constructor)) static void plumb(void) { pipe(jobs); pipe(results); }' \
        'return 1;' 'char c; if (!fork()) { c = answer(); write(results[1], &c, 1); read(jobs[0], &c, 1); _exit(0); } return read(results[0], &c, 1);' \
        'write(jobs[1], "*", 1); return wait(0) > 0;' 'return 2;'
    picks lib/answer.c 42 43 b c
}

@test "a module that a case loads hands its constructor on to its later users" {
    put shared/plugin.c 'static int value;' '__attribute__((constructor)) static void start(void) { value = 42; }' \
        'int get(void) { return value; }'
    local use='return ((int (*)(void))dlsym(dlopen("out/libplugin.so", RTLD_NOW), "get"))() == 42;'
    cases '' "$use" 'return 1;' "$use"
    picks shared/plugin.c 42 43 a c
}

@test "cases whose leftovers the program checks at its end always run with the others" {
    answer
    FINALLY='count == 1' cases 'int answer(void); volatile int count;' 'return ++count;' 'return answer();' 'return 1;'
    picks lib/answer.c 42 43 a b
    has "$(live)" 'exit 0'
}

@test "the settings can name a home-made framework's own state" {
    answer
    put reckon.ini '[cases]' 'framework_state = checks'
    cases 'int answer(void); volatile int checks;' 'return ++checks;' 'return ++checks && answer();' 'return ++checks;'
    picks lib/answer.c 42 43 b
}

@test "changed code that can now write a global selects its readers" {
    put lib/mode.c 'static int strict;' 'int *mode(void) { return &strict; }'
    put lib/parse.c 'int *mode(void);' 'int parse(void) { return 1; }'
    cases 'int *mode(void), parse(void);' 'return parse();' 'return !*mode();' 'return 1;'
    picks lib/parse.c 'return 1' 'return *mode() = 1' a b
    because out/unit::b R6 'may now change mode.c:strict'
    has "$(live)" 'exit 2'
}

@test "changed code that can now read a global runs the case that leaves it" {
    put lib/parse.c 'int strict;' 'int parse(void) { return 1; }'
    cases 'extern int strict; int parse(void);' 'return strict = 1;' 'return parse();' 'return 1;'
    picks lib/parse.c 'return 1' 'return !strict' a b
    has "$(live)" 'exit 2'
}

@test "a crash leaves no case with a trace" {
    answer
    cases 'int answer(void);' 'return 1;' 'if (answer() != 42) abort(); return 1;' 'return 2;'
    record
    edit lib/answer.c 42 43
    record
    selects out/unit
    edit lib/answer.c 43 42
    make -s
    selects out/unit
}

@test "a case that passes gets no trace if its program fails at the end" {
    answer
    FINALLY='answer() == 43' cases 'int answer(void);' 'return 1;' 'return 2;'
    record
    selects out/unit
    same "$(sqlite3 .reckon/store.db 'select count(*) from traces')" 0
}

@test "a function that comes and goes is order-unstable, and selects whatever could reach it" {
    put lib/coin.c '#include <sys/stat.h>' '__attribute__((noinline, weak)) int rare(void) { return 1; }' \
        'int toss(void) { return umask(0) == 077 ? rare() : 1; }' 'int other(void) { return 1; }'
    program tests/subject.c 'return toss();' 'int toss(void);'
    bystander
    make -s
    (umask 077 && record make -sk test)
    record
    record
    same "$(sqlite3 .reckon/store.db 'select name from unstable')" rare
    edit lib/coin.c 'other(void) { return 1' 'other(void) { return 2'
    make -s
    selects
    edit lib/coin.c 'rare(void) { return 1' 'rare(void) { return 0'
    make -s
    selects out/subject
    because out/subject R6 'order-unstable function rare'
}

@test "cases are told apart under the sanitizers, without debug information and at a fixed address" {
    answer
    for MORE_FLAGS in -fsanitize=address,undefined -fsanitize=thread '-g0 -Os' '-no-pie -fno-pie'; do
        cases 'int answer(void); int left;' 'left = answer(); return 1;' 'return 1;' 'return left;'
        picks lib/answer.c 42 43 a c
        answer
    done
}

@test "affected lists the cases of a function, a source and an input" {
    answer
    put data.txt 5
    cases 'int answer(void); int left;' 'left = answer(); return 1;' 'return !access("data.txt", F_OK);' 'return left;'
    record
    same "$(reckon affected answer)" "$(printf 'out/unit::%s\n' a c)"
    same "$(reckon affected lib/answer.c)" "$(printf 'out/unit::%s\n' a c)"
    same "$(cd lib && reckon affected --json ../data.txt | jq -c .affected)" '["out/unit::b"]'
    same "$(reckon affected main)" out/unit
    has "$(outcome reckon affected nothing)" 'no trace has a file or a function "nothing"'
}

@test "changed code that can now set a variable or the directory selects those that depend on it" {
    put data 1
    cases '' 'return 1 + 1;' 'return !getenv("MODE");' 'return !access("data", 0);' 'return 1;'
    picks tests/unit.c 'return 1 + 1;' 'return !setenv("MODE", "", 1);' a b
    edit tests/unit.c 'setenv("MODE", "", 1)' 'chdir("/")'
    make -s
    selects out/unit::{a,c}
}

@test "changed code that can now read a variable runs the case that sets it" {
    cases '' 'return !setenv("MODE", "", 1);' 'return 1;' 'return 1 + 1;'
    picks tests/unit.c 'return 1 + 1;' 'return !getenv("MODE");' a c
}

@test "changed code that can now make a file selects the cases that need it absent" {
    put data 1
    cases '' 'return 1 + 1;' 'return access("flag", 0);' 'return !access("data", 0);'
    picks tests/unit.c 'return 1 + 1;' 'return !!fopen("flag", "w");' a b
}
