#!/usr/bin/env bats
# reckon run: its modes, what it may skip under make, and how it ends.
load helpers

sample() {
    put lib/calc.c 'int add(int a, int b) { return a + b; }' 'int sub(int a, int b) { return a - b; }'
    program tests/adds.c 'puts("adding"); return add(2, 3) == 5;' 'int add(int, int);'
    program tests/subtracts.c 'puts("subtracting"); return sub(5, 3) == 2;' 'int sub(int, int);'
    has "$(live)" 'ran 2 of 2 tests'
}

@test "live builds, skips what is unaffected, fails as the full run does, and says why" {
    sample
    has "$(live)" 'ran 0 of 2 tests; skipped 2'
    edit lib/calc.c 'a + b' 'a * b'
    output=$(live)
    has "$output" $'adding\n'
    has "$output" 'skipped by reckon'
    lacks "$output" subtracting
    has "$output" 'why: function add has changed (1)'
    has "$output" 'exit 2'
    ran out/adds
    edit lib/calc.c 'a * b' 'a + b'
    has "$(live)" 'exit 0'
    ran out/adds
    selects
}

@test "a new test runs, and the others are still skipped" {
    sample
    program tests/fresh.c 'return 0;'
    has "$(live)" 'exit 2'
    ran out/fresh
}

@test "shadow runs exactly what off runs, also with a store that cannot be read" {
    sample
    edit lib/calc.c 'a + b' 'a * b'
    make -s
    script tests/env.sh 'env | grep -v "^_=" | sort' 'ls /proc/self/fd'
    off=$(outcome reckon run --mode off -- make -sk test)
    for damage in : 'echo garbage >.reckon/store.db' 'rm .reckon/store.db; mkdir .reckon/store.db'; do
        eval "$damage"
        shadow=$(outcome reckon run -- make -sk test)
        same "$(grep -v '^reckon: ' <<<"$shadow")" "$off"
        same "$(grep -c '^reckon: warning' <<<"$shadow")" "$([ "$damage" = : ] && echo 0 || echo 1)"
    done
    has "$(live)" subtracting
}

@test "shadow is the default, says what live would skip, and names a miss" {
    sample
    has "$(outcome reckon run -- make -sk test)" 'shadow: ran all 2 tests; a live run would skip 2'
    program tests/flaky.c 'return umask(0) != 077;'
    live >/dev/null
    umask 077
    has "$(outcome reckon run --json "$SCRATCH/run.json" -- make -sk test)" '1 would have been skipped, and failed: out/flaky'
    same "$(jq -c '[.verdict, .misses[].id, .recall]' "$SCRATCH/run.json")" '["unsafe skips seen","out/flaky",0]'
    same "$(sqlite3 .reckon/store.db 'select verdict from evidence')" $'unverifiable\nsafe\nenforced\nunsafe skips seen'
}

@test "REC_MODE overrides the flag, which overrides the settings" {
    sample
    put reckon.ini '[run]' 'mode = Live'
    has "$(outcome reckon run -- make -sk test)" 'live: ran 0'
    has "$(outcome reckon run --mode shadow -- make -sk test)" 'shadow: ran all'
    same "$(REC_MODE=off live)" $'adding\nsubtracting\nexit 0'
    has "$(REC_MODE=fast live)" $'REC_MODE is "fast"; it takes off, shadow or live\nexit 2'
    put reckon.ini '[run]' '' 'mode = fast'
    has "$(live)" 'reckon.ini:3: mode is "fast"'
}

@test "--full and a push to the default branch run everything" {
    sample
    put "$SCRATCH/event.json" '{"repository": {"default_branch": "trunk"}}'
    has "$(outcome reckon run --mode live --full -- make -sk test)" 'full: ran all 2'
    has "$(CI_COMMIT_BRANCH=trunk CI_DEFAULT_BRANCH=trunk live)" 'full: ran all 2'
    has "$(CI_COMMIT_BRANCH=topic CI_DEFAULT_BRANCH=trunk live)" 'live: ran 0'
    export GITHUB_EVENT_PATH=$SCRATCH/event.json
    has "$(GITHUB_EVENT_NAME=push GITHUB_REF=refs/heads/trunk live)" 'full: ran all 2'
    has "$(GITHUB_EVENT_NAME=push GITHUB_REF=refs/heads/main live)" 'live: ran 0'
    has "$(GITHUB_EVENT_NAME=pull_request GITHUB_REF=refs/pull/1/merge live)" 'live: ran 0'
}

@test "it ends as the command does, by a status, a signal or not being found" {
    has "$(live sh -c 'exit 7')" 'exit 7'
    has "$(live no-such-program)" $'cannot run no-such-program: No such file or directory\n'
    has "$(live no-such-program)" 'exit 127'
    same "$(python3 -c 'import subprocess as s; print(s.call(["reckon", "run", "--", "sh", "-c", "kill $$"], stderr=s.DEVNULL))')" -15
    same "$(echo text | reckon run -- cat 2>/dev/null)" text
}

@test "Ctrl-C reaches the command, and the tests that had passed keep their traces" {
    sample
    rm -r .reckon
    program tests/waits.c 'if (!access("stop", F_OK)) { kill(0, SIGINT); pause(); } return 1;'
    make -s
    touch stop
    same "$(python3 -c 'import subprocess as s, signal
print(s.call("reckon run -- make -s test".split(), start_new_session=True, stdout=s.DEVNULL, stderr=s.DEVNULL,
             preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)))')" -2
    rm stop
    has "$(live)" 'exit 0'
    ran out/waits
}

@test "a command is not skipped inside another test, with its output captured, or under a new wrapper" {
    sample
    script tests/outer.sh 'out/adds | grep -q adding' 'out/subtracts'
    put local.mk 'test: captured' 'captured: all ; test "$(shell out/adds)" = adding'
    for _ in 1 2; do
        output=$(live)
        has "$output" 'exit 0'
    done
    edit tests/outer.sh 'out/subtracts' 'out/subtracts # again'
    has "$(live)" subtracting
    rm local.mk tests/outer.sh
    live >/dev/null
    has "$(live make -sk test 'WRAPPER=timeout 9')" 'ran 2 of 2'
    has "$(live make -sk test 'WRAPPER=timeout 8')" 'ran 2 of 2'
    has "$(live make -sk test 'WRAPPER=timeout 8')" 'ran 0 of 2'
}

@test "under make, a command runs if its output is not as it left it, or if the build needs it" {
    program tools/generate.c 'FILE *f = fopen("out/made.txt", "w"); fputs("made", f); return !fclose(f);'
    program tests/writes.c 'FILE *f = fopen("out/log", "w"); fputs("log", f); return !fclose(f);'
    put local.mk 'test: out/made.txt' 'out/made.txt: out/generate ALWAYS ; out/generate' '.PHONY: ALWAYS'
    live >/dev/null
    live >/dev/null
    ran out/generate
    rm out/log
    live >/dev/null
    ran out/generate out/writes
    same "$(<out/log)" log
}

@test "a test that starts a server for others, or leaves a process behind, is never skipped" {
    program tests/leaves.c 'if (!fork()) { close(1); close(2); execlp("sleep", "sleep", "0.5", NULL); } usleep(50000); return 1;'
    bystander
    live >/dev/null
    live >/dev/null
    ran out/leaves
}

@test "an input that an earlier step of the command changes is seen as it is when the test starts" {
    put data.txt old
    program tests/subject.c 'return fgetc(fopen("out/copy.txt", "r")) == 111;'
    program tests/first.c 'return 1;'
    put local.mk 'out/subject.run: copy' 'copy: out/first.run ; cp data.txt out/copy.txt'
    live >/dev/null
    put data.txt new
    has "$(live)" 'exit 2'
    ran out/subject
}

@test "run_all_on, depends and always hold in a live run too" {
    put reckon.ini '[select]' 'run_all_on = Dockerfile' '[depends]' 'firmware.bin = *adds'
    touch Dockerfile firmware.bin
    sample
    put firmware.bin new
    live >/dev/null
    ran out/adds
    put Dockerfile new
    has "$(live)" 'ran 2 of 2'
    printf '[select]\nalways = *subtracts\n' >>reckon.ini
    live >/dev/null
    ran out/subtracts
}

@test "a GoogleTest report that is missing is written again, with the cases skipped" {
    put tests/unit.cc '#include <gtest/gtest.h>' 'TEST(Plain, Holds) {}' 'TEST(Plain, Too) {}'
    put local.mk 'LIBS = -lgtest_main -lgtest' 'ARGUMENTS = --gtest_output=xml:out/report.xml'
    live >/dev/null
    rm out/report.xml
    has "$(live)" '[  SKIPPED ] 2 tests'
    has "$(<out/report.xml)" 'skipped="2"'
    selects
}

@test "the user's own preload stays, and reckon's variables do not show" {
    put shared/mine.c 'int unused;'
    make -s
    same "$(LD_PRELOAD=$PWD/out/libmine.so reckon run -- sh -c 'echo "$LD_PRELOAD"; env | grep -c "^REC_LINK\|librec"' 2>/dev/null)" \
        "$PWD/out/libmine.so"$'\n0'
}

@test "the store verifies in another checkout, also with a build folder beside it" {
    put tool.c '#include <stdio.h>' 'int main(int count, char **words) { return fgetc(fopen(words[1], "r")) != 49; }'
    put data.txt 1
    put CMakeLists.txt 'cmake_minimum_required(VERSION 3.16)' 'project(sample C)' 'enable_testing()' 'add_executable(tool tool.c)' \
        'add_test(NAME reads COMMAND tool ${CMAKE_SOURCE_DIR}/data.txt)' \
        'set_tests_properties(reads PROPERTIES ENVIRONMENT TOP=${CMAKE_SOURCE_DIR}/x)'
    local command='cmake -DCMAKE_BUILD_TYPE=Debug -B ../build >/dev/null && make -sC ../build all test'
    has "$(live sh -c "$command")" 'ran 1 of 1'
    mkdir "$SCRATCH/far away"
    cp -r . "$SCRATCH/far away/other"
    rm -r "$SCRATCH/build"
    cd "$SCRATCH/far away/other"
    has "$(live sh -c "$command")" 'ran 0 of 1'
    put data.txt 2
    has "$(live sh -c "$command")" 'exit 2'
}

@test "several runs use one store at once" {
    sample
    for number in 1 2 3 4 5 6; do
        reckon run --mode live -- out/adds "$number" >/dev/null 2>"$SCRATCH/$number" &
    done
    wait
    lacks "$(cat "$SCRATCH"/[1-6])" warning
    has "$(reckon status)" '8: 8 traced'
}

@test "merge joins stores in any order and repeatably, and a failure wins over older traces" {
    sample
    mv .reckon/store.db "$SCRATCH/both.db"
    program tests/flaky.c 'return umask(0) != 077;'
    make -s
    reckon run --store "$SCRATCH/passed.db" -- make -sk test >/dev/null 2>&1
    (umask 077 && reckon run --store "$SCRATCH/failed.db" -- out/flaky 2>/dev/null) || true
    for order in 'both passed failed' 'failed passed both' 'passed failed passed both failed'; do
        rm -rf .reckon
        for name in $order; do reckon merge "$SCRATCH/$name.db"; done
        selects out/flaky
        same "$(sqlite3 .reckon/store.db 'select count(*) from traces; select count(*) from evidence')" $'4\n3'
    done
    echo garbage >"$SCRATCH/bad.db"
    before=$(cksum <.reckon/store.db)
    has "$(outcome reckon merge "$SCRATCH"/{both,bad}.db)" $'bad.db is damaged (file is not a database)\nexit 1'
    same "$(cksum <.reckon/store.db)" "$before"
}

@test "gc drops old traces and suites, and max_size bounds the store" {
    sample
    reckon run -- out/adds once >/dev/null 2>&1
    has "$(outcome reckon gc --forget 'out/adds once')" 'dropped 1 trace and kept 2'
    has "$(outcome reckon gc --forget other)" $'no suite "other"; reckon status lists them\nexit 2'
    selects
    put reckon.ini '[select]' 'max_age = 0s'
    has "$(outcome reckon gc)" 'dropped 2 traces and kept 0'
    put reckon.ini '[store]' 'max_size = 120kB'
    reckon run -- sh -c "for n in \$(seq 400); do out/adds \$n $(printf '%0100d' 0); done" >/dev/null 2>&1
    [ "$(stat -c %s .reckon/store.db)" -le $((120 << 10)) ] || same "$(sqlite3 .reckon/store.db 'select count(*) from traces')" 0
    [ "$(sqlite3 .reckon/store.db 'select count(*) from traces')" -lt 400 ]
}

@test "explain gives a changed function's place, and its instructions before and after" {
    sample
    edit lib/calc.c 'a + b' 'a * b'
    make -s
    output=$(reckon explain --instructions out/adds)
    has "$output" 'function add in out/adds has changed (lib/calc.c:1)'
    has "$output" '- leal'
    has "$output" '+ imull'
}
