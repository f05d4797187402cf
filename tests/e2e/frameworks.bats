#!/usr/bin/env bats
# Each framework's cases have their names and outcomes, and are selected and skipped one by one.
load helpers

calculator() {
    put "lib/calc.${1:-cc}" 'int add(int a, int b) { return a + b; }' 'int sub(int a, int b) { return a - b; }'
    put local.mk "LIBS = $2" "override FLAGS += ${3:-}"
    make -s
    has "$(live)" 'exit 0'
    selects
}

# breaks_case CASE [SIGN]: an edit fails that case alone. A live run fails, and prints the sign of a skip.
breaks_case() {
    local output
    edit lib/calc.c* 'a + b' 'a * b'
    make -s
    selects "out/unit::$1"
    output=$(live)
    has "$output" 'exit 2'
    has "$output" "${2:-}"
    ran "out/unit::$1"
    because "out/unit::$1" R9 'failed last time'
    edit lib/calc.c* 'a * b' 'b + a + 0'
    has "$(live)" 'exit 0'
    ran "out/unit::$1"
    selects
    edit lib/calc.c* 'a - b' 'a - b - b + 3'
    make -s
    lacks "$(reckon select)" "out/unit::$1"
    has "$(reckon select)" 'out/unit::'
}

# adds_case NAME TEXT: the text takes the place of "// more", pushes the other cases down, and selects only itself.
adds_case() {
    edit tests/unit.cc '// more' "$2"$'\n\n'
    make -s
    selects "out/unit::$1"
    has "$(live)" 'exit 0'
    ran "out/unit::$1"
    selects
}

newest() {
    needs_newest "include/$1"
    NEWEST="-L$NEWEST_TOOLS/lib -Wl,-rpath,$NEWEST_TOOLS/lib"
}

googletest_cases() {
    put tests/unit.cc <<'END'
#include <gtest/gtest.h>
int add(int, int), sub(int, int);
// more
struct Calc : testing::Test { int three = 3; };
TEST_F(Calc, Subtracts) { EXPECT_EQ(sub(5, three), 2); }
TEST_F(Calc, Adds) { EXPECT_EQ(add(2, three), 5); }
TEST_F(Calc, SkipsItself) { GTEST_SKIP(); }
TEST_F(Calc, DISABLED_Fails) { FAIL(); }
END
}

@test "GoogleTest, linked statically" {
    googletest_cases
    calculator cc '-lgtest_main -lgtest' -O0
    breaks_case Calc.Adds '[  SKIPPED ] Calc.Subtracts'
}

@test "GoogleTest: a new case is the only one selected" {
    googletest_cases
    edit tests/unit.cc 'GTEST_SKIP();' 'EXPECT_EQ(sub(1, 1), 0);'
    calculator cc '-lgtest_main -lgtest'
    adds_case Fresh.Holds 'TEST(Fresh, Holds) { EXPECT_EQ(sub(1, 1), 0); }'
    same "$(reckon select --format gtest)" '*-Calc.Adds:Calc.SkipsItself:Calc.Subtracts:Fresh.Holds'
}

@test "GoogleTest's newest release, as a shared library" {
    newest gtest
    googletest_cases
    calculator cc "$NEWEST -lgtest_main -lgtest" "-I$NEWEST_TOOLS/include"
    breaks_case Calc.Adds '[  SKIPPED ] Calc.Subtracts'
}

@test "GoogleTest: typed, parameterized and death tests, and a static initializer that computes" {
    put lib/more.cc '#include <cstdlib>' 'int half(int x) { return x / 2; }' 'int twice(int x) { return x * 2; }' \
        'void guard(int x) { if (x < 0) std::abort(); }' 'int seed() { return 4; }'
    put tests/unit.cc <<'END'
#include <gtest/gtest.h>
int half(int), twice(int), seed();
void guard(int);
static int G = seed() + 1;
template <class T> struct Typed : testing::Test {};
using Both = testing::Types<int, long>;
TYPED_TEST_SUITE(Typed, Both);
TYPED_TEST(Typed, Halves) { if (sizeof(TypeParam) == 8) EXPECT_EQ(half(4), 2); }
struct Param : testing::TestWithParam<int> {};
TEST_P(Param, Doubles) { if (GetParam()) EXPECT_EQ(twice(GetParam()), 2); }
INSTANTIATE_TEST_SUITE_P(Small, Param, testing::Values(0, 1));
TEST(GuardDeathTest, Refuses) { GTEST_FLAG_SET(death_test_style, "threadsafe"); EXPECT_DEATH(guard(-1), ""); }
TEST(Plain, Holds) { EXPECT_EQ(G, 5); }
END
    calculator cc '-lgtest_main -lgtest'
    sed -i 's|x / 2|x / 4|; s/x \* 2/x * 3/; s/x < 0/x < -5/' lib/more.cc
    make -s
    selects out/unit::{GuardDeathTest.Refuses,Small/Param.Doubles/1,Typed/1.Halves}
    edit tests/unit.cc '+ 1' '+ 2'
    make -s
    selects out/unit
}

@test "a stripped program, or one whose output something reads, is one test" {
    googletest_cases
    calculator cc '-lgtest_main -lgtest -s'
    edit lib/calc.cc 'a + b' 'b + a + 1'
    has "$(live)" 'exit 2'
    ran out/unit
    put local.mk 'LIBS = -lgtest_main -lgtest' 'ARGUMENTS = | grep -c OK'
    edit lib/calc.cc '+ 1' ''
    has "$(live)" 'exit 0'
    edit lib/calc.cc 'a - b' 'b - a'
    has "$(live)" 'exit 0'
    ran 'out/unit | grep -c OK'
}

catch_cases() {
    put tests/unit.cc "#include <catch2/$1>" 'int add(int, int), sub(int, int);' '// more' \
        'TEST_CASE("subtracts", "[calc]") { SECTION("five") { REQUIRE(sub(5, 3) == 2); } }' \
        'TEST_CASE("adds, small numbers", "[calc]") { REQUIRE(add(2, 3) == 5); }'
}

@test "Catch2 2" {
    catch_cases catch.hpp
    calculator cc -lCatch2WithMain
    adds_case fresh 'TEST_CASE("fresh") { REQUIRE(sub(5, 3) == 2); }'
    breaks_case 'adds, small numbers' 'test cases: 1 | 1 failed'
}

@test "Catch2 3, and a tag that turns the verdict round" {
    newest catch2
    catch_cases catch_test_macros.hpp
    calculator cc "$NEWEST -lCatch2Main -lCatch2" "-I$NEWEST_TOOLS/include"
    adds_case fresh 'TEST_CASE("fresh") { REQUIRE(sub(5, 3) == 2); }'
    breaks_case 'adds, small numbers' 'test cases: 1 | 1 failed'
    edit tests/unit.cc '"adds, small numbers", "[calc]"' '"adds, small numbers", "[!shouldfail]"'
    make -s
    selects out/unit
}

# check_doctest [FLAGS]
check_doctest() {
    put lib/main.cc '#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN' '#include <doctest/doctest.h>'
    put tests/unit.cc '#include <doctest/doctest.h>' 'int add(int, int), sub(int, int);' '// more' \
        'TEST_CASE("subtracts") { SUBCASE("five") { CHECK(sub(5, 3) == 2); } }' 'TEST_CASE("adds") { CHECK(add(2, 3) == 5); }'
    calculator cc '' "${1:-}"
    adds_case fresh 'TEST_CASE("fresh") { CHECK(sub(5, 3) == 2); }'
    breaks_case adds '2 skipped'
    edit tests/unit.cc '"adds"' '"adds" * doctest::should_fail()'
    make -s
    selects out/unit
}

@test "doctest, and a decorator that turns the verdict round" {
    check_doctest
}

@test "doctest's newest release" {
    newest doctest
    check_doctest "-I$NEWEST_TOOLS/include"
}

@test "Boost.Test" {
    put tests/unit.cc '#define BOOST_TEST_DYN_LINK' '#define BOOST_TEST_MODULE unit' '#include <boost/test/unit_test.hpp>' \
        'int add(int, int), sub(int, int);' 'BOOST_AUTO_TEST_SUITE(calc)' '// more' \
        'BOOST_AUTO_TEST_CASE(subtracts) { BOOST_CHECK_EQUAL(sub(5, 3), 2); }' \
        'BOOST_AUTO_TEST_CASE(adds) { BOOST_CHECK_EQUAL(add(2, 3), 5); }' 'BOOST_AUTO_TEST_SUITE_END()'
    calculator cc $'-lboost_unit_test_framework\nARGUMENTS = --log_level=test_suite' -O0
    edit tests/unit.cc '// more' $'BOOST_AUTO_TEST_CASE(fresh) { BOOST_CHECK_EQUAL(sub(5, 3), 2); }\n'
    make -s
    selects 'out/unit --log_level=test_suite::calc/fresh'
    has "$(live)" 'Test case "calc/adds" is skipped'
    put local.mk 'LIBS = -lboost_unit_test_framework' 'override FLAGS += -O0'
    has "$(live)" 'exit 0'
    breaks_case calc/adds
}

@test "cmocka, with fixtures and a case that skips itself" {
    put tests/unit.c <<'END'
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <cmocka.h>
int add(int, int), sub(int, int);
static int make(void **state) { *state = malloc(sizeof(int)); **(int **)state = add(2, 3); return 0; }
static int drop(void **state) { free(*state); return 0; }
static void adds(void **state) { assert_int_equal(**(int **)state, 5); }
static void subtracts(void **state) { assert_int_equal(sub(5, 3), 2); }
static void skips(void **state) { skip(); }
int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(skips), cmocka_unit_test_setup_teardown(adds, make, drop),
                                       cmocka_unit_test_setup_teardown(subtracts, NULL, drop)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
END
    calculator c -lcmocka
    breaks_case adds '[  SKIPPED ] subtracts'
}

@test "Check, which forks for each case" {
    put tests/unit.c <<'END'
#include <check.h>
int add(int, int), sub(int, int);
START_TEST(adds) { ck_assert_int_eq(add(2, 3), 5); } END_TEST
START_TEST(subtracts) { ck_assert_int_eq(sub(5, 3), 2); } END_TEST
int main(void) {
    Suite *suite = suite_create("unit");
    TCase *calc = tcase_create("calc");
    tcase_add_test(calc, adds);
    tcase_add_test(calc, subtracts);
    suite_add_tcase(suite, calc);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_NORMAL);
    return srunner_ntests_failed(runner);
}
END
    calculator c "$(pkg-config --libs check)"
    breaks_case calc:adds
}

@test "Criterion, which starts a program for each case" {
    put tests/unit.c '#include <criterion/criterion.h>' 'int add(int, int), sub(int, int);' \
        'Test(calc, adds) { cr_assert(add(2, 3) == 5); }' 'Test(calc, subtracts) { cr_assert(sub(5, 3) == 2); }'
    calculator c -lcriterion
    breaks_case calc/adds 'Tested: 1 '
}

@test "GLib's tests, with a fixture" {
    put tests/unit.c <<'END'
#include <glib.h>
int add(int, int), sub(int, int);
static void make(int *sum, gconstpointer data) { *sum = add(2, 3); }
static void adds(int *sum, gconstpointer data) { g_assert_cmpint(*sum, ==, 5); }
static void subtracts(void) { g_assert_cmpint(sub(5, 3), ==, 2); }
int main(int count, char **arguments) {
    g_test_init(&count, &arguments, NULL);
    g_test_set_nonfatal_assertions();
    g_test_add_func("/calc/subtracts", subtracts);
    g_test_add("/calc/adds", int, NULL, make, adds, NULL);
    return g_test_run();
}
END
    calculator c -lglib-2.0 "$(pkg-config --cflags glib-2.0)"
    breaks_case /calc/adds '/calc/subtracts # SKIP'
}

@test "Unity" {
    local unity
    unity=$(dirname "$(find "${UNITY_SOURCES:-/usr/share/rubygems-integration}" -name unity.c -path '*src*' 2>/dev/null | head -1)")
    [ -f "$unity/unity.c" ] || skip 'there are no sources of Unity; set UNITY_SOURCES'
    cp "$unity"/unity{.c,.h,_internals.h} lib/
    put tests/unit.c '#include "unity.h"' 'int add(int, int), sub(int, int);' 'void setUp(void) {}' 'void tearDown(void) {}' \
        'static void adds(void) { TEST_ASSERT_EQUAL(5, add(2, 3)); }' \
        'static void subtracts(void) { TEST_ASSERT_EQUAL(2, sub(5, 3)); }' \
        'int main(void) { UNITY_BEGIN(); RUN_TEST(adds); RUN_TEST(subtracts); return UNITY_END(); }'
    calculator c ''
    breaks_case adds 'subtracts:IGNORE'
}

@test "rec.h, which needs nothing linked and changes nothing without the recorder" {
    put tests/unit.c '#include <stdio.h>' '#include "rec.h"' 'int add(int, int), sub(int, int);' \
        'static __attribute__((noinline)) int adds(void) { return add(2, 3) == 5; }' \
        'static __attribute__((noinline)) int subtracts(void) { return sub(5, 3) == 2; }' \
        'static int run(const char *name, int (*test)(void)) {' \
        '    if (!rec_begin(name)) return printf("skipped %s\n", name), 1;' \
        '    int passed = test(); rec_end(passed); return passed; }' \
        'int main(void) { return !(run("adds", adds) & run("subtracts", subtracts)); }'
    put lib/second.c '#include "rec.h"'
    calculator c '' "-I$TOP/recorder/preload -flto"
    same "$(outcome out/unit)" 'exit 0'
    put local.mk "override FLAGS += -I$TOP/recorder/preload"
    has "$(live)" 'exit 0'
    breaks_case adds 'skipped subtracts'
}

@test "functions that the settings name are cases, and a skipped one returns what it did" {
    put reckon.ini '[cases]' 'functions = test_*'
    put tests/unit.cc '#include <cstdio>' 'int add(int, int), sub(int, int);' \
        'int test_adds() { return add(2, 3) == 5; }' 'int test_subtracts() { puts("ran"); return sub(5, 3) == 2; }' \
        'int (*volatile all[])() = {test_adds, test_subtracts};' \
        'int main() { int passed = 0; for (auto test : all) passed += test(); printf("%d passed\n", passed); return passed != 2; }'
    calculator cc ''
    edit lib/calc.cc 'a + b' 'a * b'
    same "$(live | sed -n 1p)" '1 passed'
    ran out/unit::test_adds
    edit lib/calc.cc 'a * b' 'a + b'
    has "$(live)" '2 passed'
}

@test "an exception passes through a case that the settings name, and then the test is not split" {
    put reckon.ini '[cases]' 'functions = test_*'
    put tests/unit.cc '#include <cstdio>' 'struct Noisy { ~Noisy() { puts("unwound"); } };' \
        '__attribute__((noinline)) void test_throws(long a, long b, long c, long d, long e, long f, long g) { Noisy noisy; throw a + g; }' \
        'int main() { try { volatile long n = 1; test_throws(n, n, n, n, n, n, n + 6); } catch (long sum) { return sum != 8; } return 1; }'
    FLAGS=-O0 record
    same "$(sqlite3 .reckon/store.db 'select count(*) from traces; select count(*) from scopes')" $'1\n0'
}

@test "Rust's libtest, in one thread and in several" {
    needs rustc
    put unit.rs '#[inline(never)] fn add(a: i32, b: i32) -> i32 { a + b }' '#[inline(never)] fn sub(a: i32, b: i32) -> i32 { a - b }' \
        '#[test] fn calculator_that_adds() { assert_eq!(add(2, 3), 5); }' \
        '#[test] fn calculator_that_subtracts() { assert_eq!(sub(5, 3), 2); }' '#[test] #[should_panic] fn panics() { panic!(); }'
    put Makefile 'test: out/unit ; out/unit' 'out/unit: unit.rs ; rustc --test -g $< -o $@'
    mkdir out
    export RUST_TEST_THREADS=1 RUST_BACKTRACE=0
    has "$(live)" 'exit 0'
    selects
    edit unit.rs 'a + b' 'a * b'
    has "$(live)" '0 passed; 1 failed; 0 ignored; 0 measured; 2 filtered out'
    ran out/unit::calculator_that_adds
    edit unit.rs 'a * b' 'a + b'
    export RUST_TEST_THREADS=3
    has "$(live)" 'exit 0'
    selects
    edit unit.rs 'a - b' 'a / b'
    has "$(live)" 'calculator_that_subtracts ... FAILED'
}
