#!/usr/bin/env bats
# Made-up histories with known answers, and reports as runners and frameworks write them.
load helpers

# says ID FILTER VALUE: what jq makes of `explain --json`, with numbers rounded to three places.
says() {
    same "$(reckon explain --json "$1" | jq -c "[$2 | if type == \"number\" then . * 1000 | round / 1000 else . end]")" "[$3]"
}

known() {
    reckon publish -o "$SCRATCH/manifest.gz" 2>/dev/null
    zcat "$SCRATCH/manifest.gz" | jq -r '.tests[] | "\(.id) \(if .failed_last then "failed" else "passed" end)"'
}

@test "a catch counts once for each commit and source, by its place, and gives the score" {
    results '3 seconds' pr one c1 -- t=fail
    results '2 seconds' pr one c1 -- t=fail
    results '1 second' local me c2 -- t=fail
    results '0 seconds' local me c3 -- t=pass
    # 0.05 + 0.55 * (1 - 0.5^1.5) + 0.25 * (1 - 0.5) + 0.15 * 3/4
    says t '(.catches, .sources, .flake_rate, .churn, .score)' 3,2,0,0.75,0.643
}

@test "an old catch fades to its floor, and churn halves every 14 days" {
    results '120 days' pr one c1 -- old=fail
    results '14 days' pr one c2 -- churned=fail
    results '0 seconds' pr one c3 -- old=pass churned=pass quiet=pass
    says old '(.catches, .churn, .score)' 1,0,0.228
    says churned .churn 0.333
    says quiet .score 0.05
}

@test "a pass and a failure at one commit are a flake, unless their order or variant differs" {
    results '5 hours' pr one c1 -- flaky=fail shuffled=fail
    results '4 hours' pr one c1 -- flaky=pass
    results '3 hours' pr one c1 --order-seed 7 -- shuffled=pass
    results '2 hours' pr one c1 --variant asan -- shuffled=pass flaky=fail
    says flaky '(.catches, .flake_rate, .disagreements, .runs)' 0,0.5,1,2
    says shuffled '(.catches, .flake_rate)' 1,0
    REC_VARIANT=asan says flaky '(.catches, .runs)' 1,1
}

@test "a disagreement halves in weight over 200 later runs, and ends after 60 days" {
    results '70 days' pr one c0 -- t=fail t=pass
    results '2 days' pr one c1 -- t=fail t=pass
    # shellcheck disable=SC2046 # one word for each
    results '1 day' pr one c2 -- $(yes t=pass | head -200)
    says t '(.flake_rate * 202, .disagreements)' 0.5,1
}

@test "on main the next pass judges a failure" {
    results '9 hours' main main m1 -- stretch=fail flake=fail seed=fail open=fail
    results '8 hours' main main m1 -- flake=pass
    results '7 hours' main main m2 -- stretch=fail
    results '6 hours' pr one p1 -- stretch=fail flake=fail
    results '5 hours' main main m3 -- stretch=pass
    results '4 hours' main main m3 --order-seed 9 -- seed=pass
    says stretch '(.catches, .flake_rate)' 1.5,0
    says flake '(.catches, .disagreements)' 1,1
    says seed '(.catches, .disagreements)' 0,0
    says open .catches 0
}

@test "failures on many branches within an hour are no catches" {
    for branch in 1 2 3 4 5; do
        results "$((60 - branch * 10)) minutes" pr "b$branch" "c$branch" -- outage=fail
        results "$((branch * 2)) hours" pr "b$branch" "c$branch" -- spread=fail
    done
    says outage .catches 0
    says spread '(.catches, .sources)' 5,5
}

@test "cost is the 90th percentile of a week's passes in CI, or else the latest" {
    results '9 days' main main c0 -- t=pass:99 rare=pass:7
    results '1 day' main main c1 -- t=pass:{1..10}
    results '2 hours' pr one c2 -- t=fail:50
    results '1 hour' local me c3 -- t=pass:60 mine=pass:3
    says t .cost_seconds 9
    says rare .cost_seconds 7
    says mine .cost_seconds 3
}

@test "an alias keeps a history, and publish suggests it" {
    results '3 days' pr one c1 -- parse_list=fail
    results '2 days' main main c2 -- parse_list=pass
    results '1 day' main main c3 -- parse_lists=pass
    line="$(date -ud '1 day ago' +%F) parse_list -> parse_lists"
    has "$(outcome reckon publish -o "$SCRATCH/m.gz")" "$line"
    [ ! -e reckon.aliases ]
    printf '\xef\xbb\xbf# renames\r\n\r\n%s\r\n' "$line" >reckon.aliases
    says parse_lists '(.catches, .runs)' 1,3
    same "$(known)" 'parse_lists passed'
    put reckon.aliases '' 'parse_list parse_lists'
    has "$(outcome reckon publish -o "$SCRATCH/m.gz")" 'reckon.aliases:2: write a line'
}

@test "old passes are dropped without changing a catch, and gc forgets what is gone" {
    results '1 day' main main c4 -- kept=pass flaky=pass
    results '90 days' main main c1 -- kept=fail gone=fail flaky=fail flaky=pass
    results '89 days' main main c2 -- kept=pass gone=pass flaky=pass
    results '88 days' main main c3 -- kept=pass flaky=pass
    same "$(sqlite3 .reckon/store.db 'select sum(length(results)) / 8 from batches')" 8
    says gone .catches 1.5
    reckon gc
    says kept .catches 1.5
    says flaky .catches 0
    fails reckon explain gone
}

@test "a report counts once, also through merges" {
    put a.xml '<testsuite><testcase name="t"><failure/></testcase><testcase name="s"><skipped/></testcase></testsuite>'
    reckon ingest a.xml a.xml
    has "$(outcome reckon ingest a.xml)" 'in the history already'
    reckon ingest --store other.db a.xml
    REC_STORE=other.db results '1 hour' pr one c1 -- t=pass
    reckon merge other.db other.db
    says t .runs 2
    fails reckon explain s
}

@test "reckon run adds results: fail, fix, pass is a catch, and fail, pass a flake that explains a miss" {
    put reckon.ini '[ignore]' 'paths = out/coin'
    put lib/value.c 'int value(void) { return 1; }'
    program tests/fixed.c 'return value() == 2;' 'int value(void);'
    program tests/flaky.c 'return access("out/coin", F_OK);'
    commit start
    run_tests() { make -s && reckon run --json "$SCRATCH/run.json" -- make -sk test || :; }
    run_tests
    touch out/coin && run_tests
    same "$(jq -c .misses "$SCRATCH/run.json")" '[{"id":"out/flaky","kind":"unexplained"}]'
    rm out/coin && run_tests
    touch out/coin && run_tests
    same "$(jq -c .misses "$SCRATCH/run.json")" '[{"id":"out/flaky","kind":"flaky"}]'
    has "$(outcome reckon gate)" 'known to be flaky: out/flaky'
    edit lib/value.c 1 2 && run_tests
    says out/fixed '(.catches, .flake_rate)' 2,0
    says out/flaky .disagreements 2
}

@test "reports of ctest, meson, GoogleTest and Catch2 give the ids that reckon run gives" {
    put CTestTestfile.cmake 'add_test(a true)' 'add_test("b <&>" false)' 'add_test(c true)' 'set_tests_properties(c PROPERTIES DISABLED 1)'
    ctest --output-junit ctest.xml >/dev/null 2>&1 || :
    put meson.build "project('sample')" "sh = find_program('sh')" "test('up', sh, args: ['-c', ':'], suite: 'one')" \
        "test('up', sh, args: ['-c', 'false'], suite: 'two')" "test('skip', sh, args: ['-c', 'exit 77'])" "test('lone', sh, args: ['-c', 'true'])" \
        "test('tap', sh, args: ['-c', 'echo 1..2; echo ok 1; echo not ok 2'], protocol: 'tap')"
    { meson setup built && meson test -C built; } >/dev/null || :
    put tests/unit.cc '#include <gtest/gtest.h>' 'TEST(Calc, Adds) {} TEST(Calc, Fails) { FAIL(); } TEST(Calc, Skips) { GTEST_SKIP(); } TEST(Calc, DISABLED_Off) {}'
    c++ tests/unit.cc -lgtest_main -lgtest -o unit
    reckon record -- ./unit --gtest_output="xml:$SCRATCH/gtest.xml" --gtest_filter=-*Fails >/dev/null && reckon analyze
    ./unit --gtest_output=xml:gtest.xml >/dev/null || :
    put catch.xml '<testsuites><testsuite name="bin"><testcase classname="bin.global" name="it adds" time="0.1" status="run"/></testsuite></testsuites>'
    reckon ingest ctest.xml built/meson-logs/testlog.junit.xml gtest.xml catch.xml
    same "$(known | grep -v unit)" "$(printf '%s\n' 'Calc.Fails failed' 'a passed' 'b <&> failed' 'bin::it adds passed' 'lone passed' \
        'sample:one/up passed' 'sample:two/up failed' 'tap failed')"
    says "$(reckon select --json | jq -r '.skipped[0]')::Calc.Adds" .runs 1
}

@test "nextest's and CTRF's retries are flakes" {
    put next.xml '<testsuites name="nextest-run"><testsuite name="calc::outer"><testcase name="math::adds" classname="calc::outer" time="0.5">' \
        '<flakyFailure type="test failure"/></testcase></testsuite></testsuites>'
    put ctrf.json '{"results": {"tests": [{"name": "a", "status": "passed", "duration": 250, "retries": 1}, {"name": "b", "status": "pending"}]}}'
    reckon ingest next.xml ctrf.json
    says outer::math::adds '(.disagreements, .cost_seconds)' 1,0.5
    says a '(.disagreements, .cost_seconds)' 1,0.25
    fails reckon explain b
}

@test "a malformed report is rejected with its position, and nothing of any report is stored" {
    results '1 hour' pr one c1 -- t=pass
    cp .reckon/store.db "$SCRATCH/before.db"
    put good.xml '<testsuite><testcase name="fresh"/></testsuite>'
    while IFS='|' read -r text words; do
        printf '%b' "$text" >bad
        has "$(outcome reckon ingest good.xml bad)" "$words"
        cmp .reckon/store.db "$SCRATCH/before.db"
    done <<END
<testsuite><testcase name="a"/>\n<testcase name="b">|bad:2:
<testsuite>\n\n<testcase name="a" time="soon"/></testsuite>|bad:3:
<testsuite><testcase/></testsuite>|has no name
<html/>|not JUnit XML
<!DOCTYPE a [<!ENTITY x SYSTEM "file://$PWD/good.xml">]><testsuite><testcase name="&x;"/></testsuite>|expands no entities
<testsuite>$(printf '<a>%.0s' {1..70})|limit of 64
{"results": {"tests": [{"name": "a", "status": "good"}]}}|results.tests[0]
{"results":\n|bad:2:
|empty
END
}
