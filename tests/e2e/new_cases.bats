#!/usr/bin/env bats
# A list of cases may grow and select only what is new. Any other change to it selects the program.
load helpers

# recorded LIBS FLAGS
recorded() {
    put lib/calc.c 'int add(int a, int b) { return a + b; }'
    put local.mk "LIBS = $1" "FLAGS = -g $2"
    rm -rf out .reckon
    has "$(live)" 'exit 0'
    selects
}

# after OLD NEW ID...: that edit of the test program selects these. It is taken back afterwards.
after() {
    local file=(tests/unit.c*)
    cp "${file[0]}" ../original
    edit "${file[0]}" "$1" "$2"
    make -s
    selects "${@:3}"
    cp ../original "${file[0]}"
}

glib_cases() {
    put tests/unit.c <<'END'
#include <glib.h>
int add(int, int), mode;
static void first(void) { g_assert_cmpint(add(1, 1), ==, 2); }
static void last(void) { g_assert_cmpint(add(1, mode), ==, 1); }
void fresh(void) { g_assert_cmpint(add(1, 2), ==, 3); }
void meddles(void) { mode = 1; }
int main(int count, char **arguments) {
    g_test_init(&count, &arguments, NULL);
    g_test_add_func("/first", first);
    /* more */
    if (g_test_slow()) { g_test_add_func("/slow", meddles); }
    g_test_add_func("/last", last);
    return g_test_run();
}
END
}

@test "GLib: a new case, and what else can happen to main" {
    glib_cases
    for CC in gcc clang; do
        for level in -O0 -O2; do
            export CC
            recorded -lglib-2.0 "$level $(pkg-config --cflags glib-2.0)"
            after '/* more */' $'g_test_add_func("/fresh", fresh);\n' out/unit::/fresh
        done
    done
    after '/* more */' 'g_test_add_func("/fresh", meddles);' out/unit::/{fresh,last}
    after '/* more */' 'mode = 1;' out/unit
    after '/* more */' 'g_test_add_func("/last", fresh);' out/unit
    after '"/first", first' '"/first", meddles' out/unit
    after 'g_test_slow()' '!g_test_slow()' out/unit
    after '{ g_test_add_func("/slow", meddles); }' '{} g_test_add_func("/slow", meddles);' out/unit
}

@test "a live run skips the old cases of a list that has grown, and then knows the new one" {
    glib_cases
    recorded -lglib-2.0 "-O2 $(pkg-config --cflags glib-2.0)"
    edit tests/unit.c '/* more */' 'g_test_add_func("/fresh", fresh);'
    has "$(live)" '/first # SKIP'
    ran out/unit::/fresh
    selects
    after 'add(1, 2)' 'add(2, 2)' out/unit::/fresh
}

@test "cases that the settings name, handed to a framework or called" {
    put reckon.ini '[cases]' 'functions = test_*'
    put lib/harness.c 'static void (*all[9])(void), (*hook)(void); static int count;' \
        'void list(void *suite, void (*test)(void)) { all[count++] = test; }' 'void set_hook(void *suite, void (*f)(void)) { hook = f; }' \
        'void run_all(void) { for (int i = 0; i < count; i++) (hook ? hook : all[i])(); }'
    put tests/unit.c '#include <assert.h>' 'int add(int, int); void list(void *, void (*)(void)), set_hook(void *, void (*)(void)), run_all(void);' \
        '#define CASE(name, n) __attribute__((noinline)) void name(void) { assert(add(n, 1) == n + 1); }' \
        'CASE(test_a, 1) CASE(test_b, 2) CASE(test_c, 3) CASE(test_d, 4) CASE(test_new, 5)' \
        '__attribute__((noinline)) void fill(void *suite) { list(suite, test_a); list(suite, test_b); list(suite, test_c); /* end */ }' \
        'int main(int count, char **arguments) { fill(arguments); run_all(); test_d(); /* call */ return 0; }'
    for level in -O0 -O2; do
        recorded '' $level
        after '/* end */' 'list(suite, test_new);' out/unit::test_new
        after '/* call */' 'test_new();' out/unit::test_new
    done
    after '/* end */' 'set_hook(suite, test_new);' out/unit
    after 'list(suite, test_b); list(suite, test_c);' 'list(suite, test_c); list(suite, test_b);' out/unit
}

googletest_cases() {
    put tests/unit.cc '#include <gtest/gtest.h>' 'int mode;' "$@"
    recorded '-lgtest_main -lgtest' -O0
}

@test "GoogleTest: a case that moves past one that leaves something selects the program" {
    local reads='TEST(Calc, Reads) { EXPECT_EQ(mode, 0); }' writes='TEST(Calc, Writes) { mode = 1; }'
    local other='TEST(Calc, Other) { EXPECT_EQ(1, 1); }'
    googletest_cases "$other$reads$writes"
    after "$other$reads" "$reads$other"
    after "$reads$writes" "$writes$reads" out/unit
    fails out/unit

    edit tests/unit.cc "$other" "$other TEST(Calc, Fresh) {}"
    has "$(live)" 'exit 0'
    ran out/unit::Calc.Fresh
    after "$other" $'\n'"$other"
    after "$reads$writes" "$writes$reads" out/unit
}

@test "GoogleTest: a new file of cases selects only those, unless it computes something as it loads" {
    googletest_cases 'TEST(Calc, Old) { EXPECT_EQ(mode, 0); }'
    put lib/more.cc '#include <gtest/gtest.h>' 'TEST(More, Fresh) {}'
    make -s
    selects out/unit::More.Fresh
    printf '%s\n' 'extern int mode;' 'static int set = ++mode;' >>lib/more.cc
    make -s
    selects out/unit
}
