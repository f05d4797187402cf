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
    local file=(tests/unit.*)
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

# cmocka_cases FILLERS
cmocka_cases() {
    put tests/unit.c <<END
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>
int add(int, int), mode;
#define CASE(name, n) void name(void **state) { assert_int_equal(add(n, 1), n + 1); }
CASE(first, 1) CASE(fresh, 2) $(seq "$1" | sed 's/.*/CASE(filler&, 1&)/' | tr '\n' ' ')
int up(void **state) { return add(0, 0); }
void meddles(void **state) { mode = 1; }
static void last(void **state) { assert_int_equal(add(1, mode), 1); }
int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test_setup(first, up), /* more */
        $(seq "$1" | sed 's/.*/cmocka_unit_test(filler&),/' | tr '\n' ' ') cmocka_unit_test(last), /* end */};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
END
}

@test "cmocka: a new case, however the compiler fills the table" {
    for fillers in 0 9; do
        cmocka_cases $fillers
        for CC in gcc clang; do
            for flags in -O0 -O2 '-Os -fstack-protector-strong' '-O2 -fno-pie -no-pie -fcf-protection'; do
                export CC
                recorded -lcmocka "$flags"
                after '/* more */' 'cmocka_unit_test(fresh),' out/unit::fresh
                after 'int add(' $'\n\nint add('
            done
        done
    done
}

@test "cmocka: what else can happen to the table and to main" {
    cmocka_cases 1
    recorded -lcmocka -O2
    after '/* more */' 'cmocka_unit_test(meddles),' out/unit::{last,meddles}
    after 'cmocka_unit_test(filler1),' ''
    after 'cmocka_unit_test_setup(first' 'cmocka_unit_test_teardown(first' out/unit::first
    after 'cmocka_unit_test(filler1)' '{"filler1", meddles}' out/unit::{filler1,last}
    after 'cmocka_unit_test(filler1)' 'cmocka_unit_test_prestate(filler1, &mode)' out/unit
    after '/* more */' 'cmocka_unit_test(last),' out/unit
    after 'tests, NULL, NULL' 'tests, up, NULL' out/unit
    after 'return cmocka' 'return 1 + cmocka' out/unit
    after 'return cmocka' 'mode = 1; return cmocka' out/unit

    edit tests/unit.c '/* end */' 'cmocka_unit_test(meddles)'
    has "$(live)" '[  SKIPPED ] first'
    selects
    after 'cmocka_unit_test_setup(first' 'cmocka_unit_test_teardown(first' out/unit::first
    recorded -lcmocka -O2
    after 'cmocka_unit_test(last), cmocka_unit_test(meddles)' 'cmocka_unit_test(meddles), cmocka_unit_test(last)' out/unit
}

@test "cmocka: a table that a case runs is part of that case" {
    cmocka_cases 0
    edit tests/unit.c 'int main(void)' '__attribute__((noinline)) int inner(void)'
    printf '%s\n' 'static void outer(void **state) { assert_false(inner()); }' \
        'int main(void) { const struct CMUnitTest all[] = {cmocka_unit_test(outer)}; return cmocka_run_group_tests(all, NULL, NULL); }' >>tests/unit.c
    recorded -lcmocka -O0
    after '/* more */' 'cmocka_unit_test(fresh),' out/unit
}

@test "Criterion: a new case, moved lines, and a case's options" {
    put tests/unit.c '#include <criterion/criterion.h>' 'int add(int, int);' '/* more */' \
        'Test(calc, first) { cr_assert(add(1, 1) == 2); }' 'Test(calc, off, .disabled = true) { cr_assert(0); }' \
        'Test(calc, last) { cr_assert(add(1, 2) == 3); }'
    for level in -O0 -O2; do
        recorded -lcriterion $level
        after '/* more */' $'\n\n'
        after '/* more */' $'Test(calc, fresh) { cr_assert(add(2, 2) == 4); }\n' out/unit::calc/fresh
    done
    after 'calc, first' 'calc, first, .exit_code = 1' out/unit::calc/first
    after ', .disabled = true' '' out/unit
    after '/* more */' 'TestSuite(calc, .timeout = 1);' out/unit
}

@test "Check: moved lines select nothing" {
    put tests/unit.c '#include <check.h>' 'int add(int, int);' '/* more */' 'START_TEST(adds) { ck_assert_int_eq(add(2, 3), 5); } END_TEST' \
        'int main(void) { Suite *suite = suite_create("unit"); TCase *calc = tcase_create("calc"); tcase_add_test(calc, adds);' \
        'suite_add_tcase(suite, calc); SRunner *runner = srunner_create(suite); srunner_run_all(runner, CK_NORMAL);' \
        'return srunner_ntests_failed(runner); }'
    for level in -O0 -O2; do
        recorded "$(pkg-config --libs check)" $level
        after '/* more */' $'\n\n'
    done
}

# rust_recorded LEVEL
rust_recorded() {
    put Makefile "out/unit: tests/unit.rs ; mkdir -p out && rustc --test -g -C opt-level=$1 \$< -o \$@" 'test: out/unit ; out/unit'
    export RUST_TEST_THREADS=1 RUST_BACKTRACE=0
    rm -rf out .reckon
    has "$(live)" 'exit 0'
}

@test "Rust: a new case, moved lines, and a case's attributes" {
    needs rustc
    put tests/unit.rs '#[inline(never)] fn add(a: i32, b: i32) -> i32 { std::hint::black_box(a) + b }' '/* more */' \
        '#[test] fn first() { assert_eq!(add(1, 1), 2); }' '#[test] #[ignore = "slow"] fn slow() { panic!("slow"); }' \
        '#[test] #[should_panic(expected = "boom")] fn panics() { panic!("boom"); }' \
        '#[test] fn last() { assert_eq!(add(1, 2), 3); }'
    for level in 3 0; do
        rust_recorded $level
        after '#[test] fn last' $'\n\n#[test] fn last'
        after '#[test] fn last' $'#[test] fn fresh() { assert_eq!(add(1, 3), 4); }\n#[test] fn last' out/unit::fresh
    done
    after '#[test] fn first' '#[test] #[should_panic] fn first' out/unit::first
    after 'expected = "boom"' 'expected = "bang"' out/unit::panics
    after '#[ignore = "slow"]' '' out/unit

    edit tests/unit.rs '#[test] fn last' $'#[test] fn fresh() { assert_eq!(add(1, 3), 4); }\n#[test] fn last'
    has "$(live)" '1 passed; 0 failed; 1 ignored; 0 measured; 3 filtered out'
    selects
    after '#[test] fn first' '#[test] #[should_panic] fn first' out/unit::first
}

@test "Rust: moved lines select only the cases that look at a line" {
    needs rustc
    put tests/unit.rs '/* more */' '#[track_caller] fn here() -> u32 { std::panic::Location::caller().line() }' \
        '#[test] fn unwraps() { let one = std::hint::black_box(Some(1)); assert_eq!(one.unwrap() + 1, 2); }' \
        '#[test] fn looks() { assert!(here() == 4); }' \
        '#[test] #[should_panic] fn overruns() { let all = vec![1]; let _ = all[std::hint::black_box(1)]; }'
    rust_recorded 0
    after '/* more */' $'\n' out/unit::{looks,overruns}
}
