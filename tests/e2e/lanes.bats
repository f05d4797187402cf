#!/usr/bin/env bats
# Manifests, plans, and lanes that run as separate jobs.
load helpers

# Eight tests under each runner. Each notes that it ran; all call value().
suite() {
    rm Makefile
    put reckon.ini '[run]' 'mode = live' '[ignore]' "paths = $SCRATCH/ran $SCRATCH/coin"
    put tool.c '#include <stdio.h>' '#include <string.h>' '__attribute__((noipa)) int value(void) { return 1; }' \
        "int main(int count, char **words) { fprintf(fopen(\"$SCRATCH/ran\", \"a\"), \"%s\\n\", words[1]);" \
        "return !value() || (!strcmp(words[1], \"t1\") && !remove(\"$SCRATCH/coin\")); }"
    put .gitignore out/ tool Testing/
    printf 'add_test(t%d ./tool t%d)\n' 1 1 2 2 3 3 4 4 5 5 6 6 7 7 8 8 >CTestTestfile.cmake
    printf 'test:\n' >Makefile && printf '\t./tool t%d\n' {1..8} >>Makefile
    cc -O1 tool.c -o tool
    commit start
}

change() {
    edit tool.c 'return 1;' 'return 2;'
    cc -O1 tool.c -o tool
    GIT_COMMITTER_DATE=$(date -d '1 minute' -R) commit change
}

# lanes COUNT OPTION... -- COMMAND...: each lane starts from a copy of the store, and the copies are merged.
lanes() {
    : >"$SCRATCH/ran"
    for lane in $(seq "$1"); do
        rm -f "$SCRATCH/lane-$lane.db"
        [ ! -e .reckon/store.db ] || cp .reckon/store.db "$SCRATCH/lane-$lane.db"
        reckon run --store "$SCRATCH/lane-$lane.db" --lane "$lane/$1" "${@:2}" >>"$SCRATCH/lanes.log" 2>&1 || complain "$(<"$SCRATCH/lanes.log")"
    done
    reckon merge "$SCRATCH"/lane-*.db
}

have_run() {
    same "$(sort "$SCRATCH/ran" | xargs)" "$*"
}

@test "with no store, ctest's lanes run each test once, and together leave nothing to select" {
    suite
    lanes 3 -- ctest
    have_run t{1..8}
    selects
    reckon plan --verify --lanes 3
    has "$(reckon explain t3)" 'it ran, and passed, in lane'
    lanes 3 -- ctest
    have_run
    lanes 3 --mode shadow -- ctest
    have_run t{1..8}
}

@test "under make and by a manifest; a lane's own store still selects the other lanes' tests" {
    suite
    reckon run -- make -s test
    mkdir "$SCRATCH/manifests" && reckon publish -o "$SCRATCH/manifests"
    change
    lanes 4 --manifest "$SCRATCH/manifests" --summary "$SCRATCH/summary.md" -- make -s test
    have_run t{1..8}
    same "$(grep -c '^### reckon: lane' "$SCRATCH/summary.md")" 4
    same "$(($(reckon select --store "$SCRATCH/lane-1.db" | wc -l) + $(grep -m1 -oP 'Passed \| \K\d+' "$SCRATCH/summary.md")))" 8
    selects
}

@test "meson's and automake's lanes need no store either" {
    suite
    rm Makefile CTestTestfile.cmake
    put meson.build "project('sample')" "tool = find_program('tool')" "foreach n : [1, 2, 3, 4]" "test(f't@n@', tool, args: f't@n@')" endforeach
    meson setup out >/dev/null
    lanes 2 -- meson test -C out
    have_run t{1..4}
    rm -r .reckon out
    put configure.ac 'AC_INIT([sample], [1])' 'AM_INIT_AUTOMAKE([foreign])' 'AC_OUTPUT([Makefile])'
    for n in 1 2 3 4; do script "t$n.sh" "./tool t$n"; done
    put Makefile.am 'TESTS = t1.sh t2.sh t3.sh t4.sh'
    { autoreconf -i && ./configure; } >/dev/null 2>&1
    lanes 2 -- make -s check
    have_run t{1..4}
}

@test "a fixture, and a test that another waits for, run in every lane" {
    suite
    echo 'set_tests_properties(t1 PROPERTIES FIXTURES_SETUP data)
        set_tests_properties(t2 PROPERTIES FIXTURES_REQUIRED data DEPENDS t3)' >>CTestTestfile.cmake
    lanes 2 -- ctest
    have_run t1 t1 t2 t3 t3 t{4..8}
}

@test "a large program is split by cases, linked cases stay together, and a new case runs once" {
    put reckon.ini '[run]' 'mode = live' '[ignore]' "paths = $SCRATCH/ran"
    put lib/note.cc '#include <cstdio>' '#include <unistd.h>' \
        "void note(const char *name) { usleep(20000); FILE *file = fopen(\"$SCRATCH/ran\", \"a\"); fprintf(file, \"%s\\n\", name); fclose(file); }"
    put tests/unit.cc '#include <gtest/gtest.h>' 'void note(const char *); volatile int left;' 'TEST(S, a) { note("a"); left = 1; }' \
        "$(for name in b c d e f g; do echo "TEST(S, $name) { note(\"$name\"); }"; done)" 'TEST(S, h) { note("h"); EXPECT_TRUE(left); }'
    build() { mkdir -p out && c++ -O1 tests/unit.cc lib/note.cc -lgtest_main -lgtest -o out/unit; }
    build && commit start
    reckon run -- out/unit >/dev/null
    reckon publish -o "$SCRATCH/manifest.gz"
    edit lib/note.cc 20000 20001 && build && commit change
    reckon plan --manifest "$SCRATCH/manifest.gz" --lanes 3 -o "$SCRATCH/plan.json"
    same "$(jq -c '[.lanes[].tests | length > 0]' "$SCRATCH/plan.json")" '[true,true,true]'
    lanes 3 --plan "$SCRATCH/plan.json" -- out/unit
    have_run {a..h}
    selects
    reckon plan --verify --plan "$SCRATCH/plan.json"
    # Now the program's start-up has changed too.
    echo 'TEST(S, i) { note("i"); } int ready = getpid();' >>tests/unit.cc && build && commit more
    lanes 3 --manifest "$SCRATCH/manifest.gz" -- out/unit
    have_run {a..i}
    selects
}

costs() {
    results '3 hours' main main c0 -- t1=pass:1 t2=pass:2 t3=pass:3 t4=pass:4 t5=pass:5 t6=pass:6 t7=pass:7 t8=pass:80
}

@test "a budget defers by score, withholds the flaky, names what fits no lane, and places what failed" {
    costs
    results '2 hours' pr one c1 -- t7=fail t1=fail t1=pass t3=fail
    results '1 hour' pr one c2 -- t7=pass:7
    reckon publish -o m.gz
    plan() { reckon plan --manifest m.gz --json "${@:2}" | jq -c "$1"; }
    same "$(plan '[.lanes[].tests, .withheld, .deferred, .unschedulable]' --lanes 1 --budget 10)" '[["t3","t7"],["t1"],["t2","t4","t5","t6","t8"],["t8"]]'
    same "$(plan '[([.lanes[].tests[]] | length), .withheld, .deferred]' --lanes 2)" '[8,[],[]]'
    has "$(reckon plan --manifest m.gz --lanes 1 --budget 2)" '1.00 s over the budget'
    same "$(plan '[([.lanes[].tests[]] | length), .non_gating, .lanes_needed]' --lanes 1 --budget 80 --full)" '[8,["t1"],2]'
}

@test "a lane with a budget says what it deferred, always runs an edited test, and explain says why" {
    suite
    reckon run -- ctest >/dev/null
    costs
    reckon publish -o "$SCRATCH/m.gz"
    sed -i 's/tool t8/tool t8 edited/' CTestTestfile.cmake
    change
    lanes 1 --manifest "$SCRATCH/m.gz" --budget 83 --summary "$SCRATCH/summary.md" -- ctest
    has "$(<"$SCRATCH/ran")" t8
    has "$(<"$SCRATCH/summary.md")" $'- `t7`'
    has "$(reckon explain t7)" 'the budget had no room for it'
    has "$(reckon select)" t7
    reckon plan --verify
}

@test "every repeat of a mildly flaky test must pass; in a full run a withheld one fails nothing" {
    suite
    reckon run -- ctest >/dev/null
    # shellcheck disable=SC2046 # one word for each
    results '1 hour' main main c0 -- t1=fail $(yes t1=pass | head -40)
    lanes 1 --full --budget 100 -- ctest
    have_run t1 t1 t{1..8}
    touch "$SCRATCH/coin"
    fails reckon run --lane 1/1 --full --budget 100 -- ctest
    results '1 minute' main main c1 -- t1=fail t1=fail t1=fail t1=pass t1=pass t1=pass
    touch "$SCRATCH/coin"
    lanes 1 --full --budget 100 -- ctest
    have_run t1 t1 t{1..8}
    touch "$SCRATCH/coin"
    fails reckon run --lane 1/1 --full -- ctest
}

@test "verify fails when a lane has not reported, or a planned test has no result" {
    suite
    reckon run --lane 1/2 -- ctest >/dev/null
    output=$(outcome reckon plan --verify --lanes 2)
    has "$output" 'lane 2 of 2 has not reported'
    has "$output" 'left to a lane that has no result for it'$'\n''exit 1'
    reckon plan --full --lanes 2 -o "$SCRATCH/plan.json"
    rm -r .reckon
    lanes 2 --plan "$SCRATCH/plan.json" -- ctest -E t5
    has "$(outcome reckon plan --verify --plan "$SCRATCH/plan.json")" 't5 did not run: no runner started it'
}

@test "a folder gives the newest manifest from before the commit" {
    mkdir manifests
    results '5 hours' main main c0 -- early=pass
    reckon publish --at 4h -o manifests
    results '3 hours' main main c0 -- middle=pass
    reckon publish --at 3h -o manifests/any-name.json.gz
    GIT_COMMITTER_DATE=$(date -d '2 hours ago' -R) commit start
    results '1 hour' main main c0 -- late=pass
    reckon publish -o manifests
    same "$(reckon plan --manifest manifests --lanes 1 --json | jq -c '.lanes[0].tests')" '["early","middle"]'
}

@test "a bad manifest is rejected whole and everything runs; one that cannot be reached fails the lane" {
    suite
    costs
    reckon publish -o good.gz
    zcat good.gz | jq '.version = 2' | gzip >newer.gz
    zcat good.gz | jq '.tests[3].cost_seconds = -1' | gzip >bad.gz
    head -c 200 good.gz >cut.gz
    has "$(outcome reckon plan --manifest newer.gz --lanes 2)" 'upgrade reckon'$'\n''exit 1'
    has "$(outcome reckon plan --manifest bad.gz --lanes 2)" 'bad.gz: tests[3].cost_seconds'
    has "$(outcome reckon plan --manifest cut.gz --lanes 2)" 'cut.gz: unexpected end of file'
    lanes 2 --manifest bad.gz --budget 1 -- ctest
    have_run t{1..8}
    has "$(outcome reckon run --lane 1/2 --manifest missing.gz -- ctest)" 'exit 1'
    has "$(outcome reckon run --lane 3/2 -- ctest)" 'exit 2'
}

@test "a manifest that has lost only its checksum is rejected, also with the newest zlib" {
    suite
    costs
    reckon publish -o good.gz
    head -c -8 good.gz >cut.gz
    has "$(outcome reckon plan --manifest cut.gz --lanes 2)" 'cut.gz: unexpected end of file'
    needs_newest lib/libz.so.1
    has "$(LD_PRELOAD=$NEWEST_TOOLS/lib/libz.so.1 outcome reckon plan --manifest cut.gz --lanes 2)" \
        'cut.gz: unexpected end of file'
}

@test "lanes that are far off their plan make the model unhealthy, and calibrate it" {
    suite
    put reckon.ini '[dials]' 'calibration_lanes = 2'
    costs
    reckon publish -o "$SCRATCH/m.gz"
    lanes 2 --manifest "$SCRATCH/m.gz" -- ctest
    has "$(outcome reckon publish -o "$SCRATCH/m.gz")" 'unhealthy: local lanes take 0.'
    same "$(zcat "$SCRATCH/m.gz" | jq '.calibration.pace < 0.5')" true
    has "$(reckon dials)" 'calibration_lanes    = 2 '
    reckon dials >"$SCRATCH/dials.ini" && reckon dials --config "$SCRATCH/dials.ini" | cmp - "$SCRATCH/dials.ini"
}

@test "cargo's lanes share out its targets" {
    needs cargo
    rm Makefile
    put .gitignore target/
    put Cargo.toml '[package]' 'name = "sample"' 'version = "1.0.0"' 'edition = "2021"'
    put src/main.rs 'fn main() {}'
    for name in a b c d; do put "tests/$name.rs" "#[test] fn ${name}_holds() {}"; done
    lanes 2 -- cargo test --offline
    same "$(grep -o '[a-d]_holds' "$SCRATCH/lanes.log" | sort | xargs)" 'a_holds b_holds c_holds d_holds'
}
