#!/usr/bin/env bats
# Live runs under ctest, meson, automake and cargo: names, verdicts, and skips in the runner's own report.
load helpers

# tool WORD prints the word, and fails for "fail". tool up and tool down each have a function of their own.
tool() {
    rm Makefile
    put tool.c '#include <stdio.h>' '#include <string.h>' '__attribute__((noinline)) int up(void) { return puts("UP") < 0; }' \
        '__attribute__((noinline)) int down(void) { return puts("1..1\nok 1") < 0; }' \
        'int main(int count, char **words) { return !strcmp(words[1], "fail") ? 1 : strcmp(words[1], "up") ? down() : up(); }'
}

cmake_project() {
    tool
    put CMakeLists.txt 'cmake_minimum_required(VERSION 3.19)' 'project(sample)' 'enable_testing()' 'add_executable(tool tool.c)' \
        'add_test(NAME up COMMAND tool up)' 'add_test(NAME "down [1]" COMMAND tool down)' "$@"
    cmake -S . -B out >/dev/null
    cmake --build out >/dev/null
}

skips_under_ctest() {
    cmake_project 'add_test(NAME red COMMAND tool fail)' 'set_tests_properties(red PROPERTIES WILL_FAIL ON)' \
        'add_test(NAME says COMMAND tool up again)' 'set_tests_properties(says PROPERTIES PASS_REGULAR_EXPRESSION UP)' \
        'add_test(NAME set-up COMMAND tool set-up)' 'set_tests_properties(set-up PROPERTIES FIXTURES_SETUP data)' \
        'set_tests_properties(up PROPERTIES FIXTURES_REQUIRED data)'
    has "$(live ctest --test-dir out)" 'ran 5 of 5'
    output=$(live ctest --test-dir out -j4 --output-junit "$SCRATCH/report.xml")
    has "$output" 'exit 0'
    same "$(grep -c '\*\*\*Skipped' <<<"$output")" 4
    same "$(grep -c '<skipped' "$SCRATCH/report.xml")" 4
    ran set-up
    edit tool.c '"UP"' '"Up"'
    output=$(live make -sC out all test)
    has "$output" 'says (Failed)'
    ran says set-up up
    has "$(live ctest --test-dir out -R down)" 'ran 0 of 1'
    selects says
}

@test "ctest shows skips, whatever judges a test, and runs fixtures" {
    skips_under_ctest
}

# use_newest PROGRAM...
use_newest() {
    needs_newest "bin/$1"
    mkdir "$SCRATCH/bin"
    ln -s "${@/#/$NEWEST_TOOLS/bin/}" "$SCRATCH/bin"
    PATH=$SCRATCH/bin:$PATH
}

@test "so does the newest ctest" {
    use_newest ctest cmake
    skips_under_ctest
}

@test "under ctest, a changed property or a new twin runs the test" {
    cmake_project
    live ctest --test-dir out >/dev/null
    printf '%s\n' 'add_test(NAME twin COMMAND tool up)' 'set_tests_properties(twin "down [1]" PROPERTIES WILL_FAIL ON)' >>CMakeLists.txt
    has "$(live make -sC out all test)" '2 tests failed out of 3'
}

@test "an interrupted ctest keeps the traces of the tests that had passed" {
    cmake_project 'add_test(NAME stops COMMAND sh -c "test ! -e ../stop || kill -INT 0")'
    touch stop
    python3 -c 'import subprocess as s, signal
s.call("reckon run -- ctest --test-dir out -Q".split(), start_new_session=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))' 2>/dev/null
    selects stops
}

@test "gtest_discover_tests: a new case is a new test, and the others are skipped" {
    put unit.cc '#include <gtest/gtest.h>' 'TEST(Plain, First) {}' '// more' 'TEST(Plain, Last) { EXPECT_EQ(rand() < 0, 0); }'
    cmake_project 'include(GoogleTest)' 'add_executable(unit unit.cc)' 'target_link_libraries(unit gtest_main gtest)' 'gtest_discover_tests(unit)'
    live ctest --test-dir out >/dev/null
    edit unit.cc '// more' $'TEST(Plain, Fresh) {\n}'
    has "$(live make -sC out all test)" 'exit 0'
    ran Plain.Fresh
}

@test "select --format gives ctest what to leave out" {
    cmake_project
    same "$(reckon select --format ctest 2>/dev/null)" '^$'
    live ctest --test-dir out >/dev/null
    edit tool.c '"UP"' '"Up"'
    cmake --build out >/dev/null
    same "$(reckon select --format ctest-file)" 'down [1]'
    same "$(ctest --test-dir out -N -E "$(reckon select --format ctest)" | grep -o 'Test *#.*')" 'Test #1: up'
    has "$(outcome reckon select --format bazel)" 'exit 2'
}

skips_under_meson() {
    tool
    put meson.build "project('sample', 'c')" "tool = executable('tool', 'tool.c')" "test('up', tool, args: 'up', suite: 'one')" \
        "test('up', tool, args: ['up', 'too'], suite: 'two')" "test('tap', tool, args: 'down', protocol: 'tap')" \
        "test('red', tool, args: 'fail', should_fail: true)"
    meson setup out >/dev/null
    has "$(live meson test -C out)" 'ran 4 of 4'
    selects
    has "$(live meson test -C out | tr -s ' ')" 'Skipped: 4'
    edit tool.c '"UP") < 0' '"UP") > 0'
    selects red sample:one/up sample:two/up tap
    has "$(live ninja -C out test | tr -s ' ')" 'Fail: 2'
    ran sample:one/up sample:two/up
    same "$(reckon select --format meson)" up
    edit meson.build ', should_fail: true' ''
    ninja -C out >/dev/null
    because red R3 'its command or its properties'
    has "$(live meson test -C out red | tr -s ' ')" 'Fail: 1'
}

@test "meson: names, skips, should_fail, TAP, twins and its list" {
    skips_under_meson
}

@test "the same under the newest meson" {
    use_newest meson
    skips_under_meson
}

@test "automake: names, skips, expected failures, TAP and libtool's wrappers" {
    tool
    put configure.ac 'AC_INIT([sample], [1])' 'AM_INIT_AUTOMAKE([foreign])' 'AC_PROG_CC' 'LT_INIT' 'AC_REQUIRE_AUX_FILE([tap-driver.sh])' \
        'AC_OUTPUT([Makefile])'
    put calc.c 'int add(int a, int b) { return a + b; }' 'int sub(int a, int b) { return a - b; }'
    put unit.c 'int add(int, int), sub(int, int), printf(const char *, ...);' 'int test_adds(void) { return add(2, 3) == 5; }' \
        'int test_subtracts(void) { printf("subtracting\n"); return sub(5, 3) == 2; }' \
        'int main(void) { int (*volatile all[])(void) = {test_adds, test_subtracts}; return !(all[0]() & all[1]()); }'
    put reckon.ini '[cases]' 'functions = test_*'
    script red.sh './tool fail'
    script plan.tap './tool down'
    put Makefile.am 'lib_LTLIBRARIES = libcalc.la' 'libcalc_la_SOURCES = calc.c' 'check_PROGRAMS = tool unit' 'unit_LDADD = libcalc.la' \
        'TESTS = unit red.sh plan.tap' 'XFAIL_TESTS = red.sh' 'TEST_EXTENSIONS = .tap' 'TAP_LOG_DRIVER = $(SHELL) $(top_srcdir)/tap-driver.sh'
    chmod +x plan.tap
    { autoreconf -i && ./configure; } >/dev/null 2>&1
    has "$(live make -s check)" 'ran 3 of 3'
    selects
    has "$(live make -s check)" '# SKIP:  3'
    edit calc.c 'a + b' 'a * b'
    has "$(live make -s check)" 'FAIL: unit'
    ran unit::test_adds
    lacks "$(<unit.log)" subtracting
    edit tool.c 'ok 1' 'not ok 1'
    has "$(live make -s check)" 'FAIL: plan.tap 1'
    because plan.tap R9 'failed last time'
}

@test "automake: a project's own driver that hands over to the real one" {
    tool
    put configure.ac 'AC_INIT([sample], [1])' 'AM_INIT_AUTOMAKE([foreign])' 'AC_PROG_CC' 'AC_REQUIRE_AUX_FILE([test-driver])' 'AC_OUTPUT([Makefile])'
    script up.sh './tool up'
    script wrapper.sh 'exec ./test-driver "$@"'
    put Makefile.am 'check_PROGRAMS = tool' 'TESTS = up.sh' 'LOG_DRIVER = ./wrapper.sh'
    { autoreconf -i && ./configure; } >/dev/null 2>&1
    has "$(live make -s check)" 'ran 1 of 1'
    has "$(live make -s check)" 'SKIP: up.sh'
}

@test "cargo: targets, cases, doc tests and the user's filter" {
    needs cargo
    rm Makefile
    put .gitignore target/
    put Cargo.toml '[package]' 'name = "sample"' 'version = "1.0.0"' 'edition = "2021"'
    put src/lib.rs '/// ```' '/// assert_eq!(sample::sub(5, 3), 2);' '/// ```' 'pub fn sub(a: i32, b: i32) -> i32 { a.wrapping_sub(b) }' \
        'pub fn add(a: i32, b: i32) -> i32 { a.wrapping_add(b) }' '#[test] fn adds() { assert_eq!(add(2, 3), 5); }' \
        '#[test] fn subtracts() { assert_eq!(sub(5, 3), 2); }'
    put src/main.rs 'fn main() {}'
    put tests/outer.rs '#[test] fn holds() { assert_eq!(sample::sub(1, 1), 0); }'
    export RUST_TEST_THREADS=1
    has "$(live cargo test --offline)" 'ran 4 of 4'
    selects
    has "$(live cargo test --offline)" 'ran 0 of 4'
    edit tests/outer.rs 'sub(1, 1)' 'sub(2, 2)'
    cargo test --offline --no-run 2>/dev/null
    selects outer
    edit tests/outer.rs 'sub(2, 2)' 'sub(1, 1)'
    edit src/lib.rs 'a.wrapping_add(b)' 'b.wrapping_add(b)'
    has "$(reckon select 2>&1)" src/lib.rs/sample
    has "$(live cargo test --offline --no-fail-fast)" '0 passed; 1 failed; 0 ignored; 0 measured; 1 filtered out'
    ran 'sample (doc)' src/lib.rs/sample::adds
    has "$(live cargo test --offline --no-fail-fast subtracts)" 'test subtracts ... ok'
    put tests/fresh.rs '#[test] fn fails() { panic!(); }'
    runs_everything 'tests/fresh.rs is new'
    has "$(live cargo test --offline --no-fail-fast)" 'test fails ... FAILED'
}
