#!/usr/bin/env bats
# ctest: its names, its verdicts, and its list of today's tests.
load helpers

OUT=out

project() {
    put tool.c '#include <stdio.h>' '#include <string.h>' \
        '__attribute__((noinline)) int up(void) { return puts("UP") < 0; }' \
        '__attribute__((noinline)) int down(void) { return puts("down") > 0; }' \
        'int main(int count, char **words) { return count > 2 ? !fopen(words[2], "r") : strcmp(words[1], "up") ? down() : up(); }'
    put CMakeLists.txt 'cmake_minimum_required(VERSION 3.16)' 'project(sample C)' 'enable_testing()' 'add_executable(tool tool.c)' \
        'add_test(NAME up COMMAND tool up)' 'add_test(NAME down COMMAND tool down)' 'set_tests_properties(down PROPERTIES WILL_FAIL ON)' "$@"
    cmake -S . -B "$OUT" -G "${GENERATOR:-Unix Makefiles}" >/dev/null
    build
}

build() {
    cmake --build "$OUT" >/dev/null
}

record_ctest() {
    record sh -c "cd $OUT && ctest -Q $*"
}

@test "tests have ctest's names and verdicts" {
    project 'add_test(NAME wrong COMMAND tool up wrong.txt)' 'set_tests_properties(wrong PROPERTIES PASS_REGULAR_EXPRESSION never)' \
        'add_test(NAME off COMMAND tool x)' 'set_tests_properties(off PROPERTIES DISABLED ON)' 'add_test(NAME lost COMMAND no-such-program)'
    touch out/wrong.txt
    record_ctest -j2
    selects lost wrong
    because wrong R9 'failed last time'
    edit tool.c '"down") > 0' '"down") < 0'
    build
    selects down lost wrong
}

@test "analyze and select leave ctest's logs alone" {
    project
    reckon record -- make -s -C out test
    cp -R out/Testing ../before
    reckon analyze
    selects
    diff -r out/Testing ../before
}

@test "a changed CMakeLists.txt selects only new tests and changed commands" {
    for GENERATOR in 'Unix Makefiles' Ninja; do
        rm -rf out .reckon
        project
        record_ctest
        edit CMakeLists.txt 'tool down' 'tool under'
        echo 'add_test(NAME new COMMAND tool up)' >>CMakeLists.txt
        runs_everything 'CMakeLists.txt has changed'
        build
        selects down new
        because new R1 'no trace'
    done
}

@test "flags and sources that are not built yet" {
    for GENERATOR in 'Unix Makefiles' Ninja; do
        rm -rf out .reckon
        project
        record_ctest
        cmake -DCMAKE_C_FLAGS=-Wall out >/dev/null
        selects down up
        build
        selects
        echo '/* a comment */' >>tool.c
        selects down up
        build
        selects
    done
}

@test "a failure under CMake's make test leaves the list complete" {
    project 'add_test(NAME red COMMAND tool red)'
    fails reckon record -- make -C out test
    reckon analyze
    selects red
}

@test "a CMake file that was edited before the recording, and not read yet" {
    project
    echo 'add_compile_definitions(NEW)' >>CMakeLists.txt
    record_ctest
    selects down up
    build
    selects
}

@test "LD_PRELOAD may stay exported for analyze and select" {
    project
    for step in 'ctest --test-dir out' 'reckon analyze' 'reckon select'; do
        LD_PRELOAD=$BUILD/lib/librec.so sh -c "exec $step"
    done
    reckon analyze
    selects
}

@test "a build folder outside the root" {
    OUT=../elsewhere
    project
    record ctest -Q --test-dir "$OUT"
    selects
    edit tool.c UP Up
    selects down up
    build
    selects up
}

@test "a fixture runs with the test that needs it" {
    project 'set_tests_properties(down PROPERTIES FIXTURES_SETUP ground)' 'set_tests_properties(up PROPERTIES FIXTURES_REQUIRED ground)'
    record_ctest
    edit tool.c UP Up
    build
    selects down up
    because down R3 'needs it as a fixture'
}

@test "data that was copied at configure time" {
    put data/input.txt one
    project 'file(COPY data DESTINATION .)' 'add_test(NAME reads COMMAND tool read data/input.txt)'
    record_ctest
    put data/input.txt two
    selects reads
}

@test "a filtered run leaves the others new, even a twin with the same command" {
    project 'add_test(NAME twin COMMAND tool up)' 'set_tests_properties(twin PROPERTIES WILL_FAIL ON)'
    record_ctest -R up
    selects down twin up
    record_ctest
    selects twin
}

@test "verdicts that a later run has overwritten are not guessed" {
    project 'add_test(NAME red COMMAND tool red)' 'add_test(NAME rose COMMAND tool rose)'
    fails reckon record -- ctest --test-dir out -R 'red|up'
    sleep 0.05
    fails ctest --test-dir out -R rose
    reckon analyze
    because red R4 'no verdict'
}

@test "a build folder that is gone runs everything" {
    project
    record_ctest
    rm -r out
    runs_everything 'configure the build first'
    has "$(reckon select)" up
}
