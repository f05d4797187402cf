#!/usr/bin/env bats
# Coverage and its gate, escapes, and the HTML page.
load helpers

library() {
    export FLAGS='-O0 -g'
    put reckon.ini '[coverage core]' 'sources = lib/core.c' '[coverage extra]' 'sources = lib/extra.c' 'tests = out/one'
    put lib/core.c 'static int helper(void) { return 1; }' 'int one(void) { return helper(); }' 'int unused(void) { return 0; }'
    put lib/extra.c 'static int helper(void) { return 2; }' 'int two(void) { return helper(); }'
    program tests/one.c 'return one();' 'int one(void);'
    program tests/two.c 'return two();' 'int two(void);'
    commit start
}

test_all() {
    make -s
    reckon run "$@" -- make -sk test >/dev/null 2>&1 || :
}

@test "coverage counts a function once, by set and file, also when its tests were skipped" {
    library
    test_all
    full=$(reckon coverage --lcov "$SCRATCH/full.info")
    has "$full" '3         1    66.7%  core'
    has "$full" '2         2     0.0%  extra'
    has "$full" '2         0   100.0%  lib/extra.c'
    has "$full" 'lib/core.c:3: unused'
    edit lib/extra.c 'return 2' 'return 3'
    has "$(live)" 'ran 1 of 2'
    same "$(reckon coverage)" "$full"
    has "$(genhtml -o "$SCRATCH/html" "$SCRATCH/full.info")" '(8 of 9 functions)'
}

@test "the covered functions are gcov's" {
    library
    FLAGS='-O0 -g --coverage' test_all
    same "$(reckon coverage --json | jq -r '.functions[] | select(.covered) | "\(.file) \(.name)"' | sort)" \
        "$(find out -name '*.gcda' -exec gcov --json-format --stdout {} + |
            jq -r '.files[] | .file as $file | .functions[] | select(.execution_count > 0) | "\($file) \(.name)"' | sort -u)"
}

gate() {
    outcome reckon coverage --gate "$@" | grep -E '^(gate|exit)'
}

@test "the coverage gate fails, accepts, or only reports" {
    library
    test_all
    has "$(gate)" 'no ancestor has a baseline'$'\n''exit 0'
    test_all --full
    echo 'int more(void) { return 4; } int most(void) { return 5; }' >>lib/core.c
    has "$(gate)" 'some tests have yet to run'$'\n''exit 0'
    test_all
    has "$(gate)" 'core: FAILS, with 2 more'
    has "$(gate)" 'exit 1'
    put "$SCRATCH/text" 'ACCEPT_COVERAGE_DEBT: core +1' 'ACCEPT_COVERAGE_DEBT: extra +2'
    has "$(gate --description "$SCRATCH/text")" 'exit 1'
    put "$SCRATCH/event" '{"pull_request": {"body": "Why.\r\nACCEPT_COVERAGE_DEBT: core +2\r\n"}}'
    has "$(GITHUB_EVENT_PATH=$SCRATCH/event gate)" 'core: 2 more uncovered; accepted'
    commit 'More' && has "$(gate)" 'exit 1'
    git commit -q --allow-empty -m 'ACCEPT_COVERAGE_DEBT: core +2' && has "$(gate)" 'exit 0'
    test_all --full
    edit tests/one.c 'return one();' 'return 1;' && test_all
    has "$(gate)" 'core: 2 more uncovered; only reported, since the change did not touch it'
    echo 'int last(void) { return 6; }' >>lib/core.c
    edit tests/one.c 'return 1;' 'return 0;' && test_all
    has "$(gate)" 'a test failed'$'\n''exit 0'
    has "$(outcome reckon coverage --save)" 'no baseline is saved, since a test failed'
}

two_commits() {
    git commit -q --allow-empty -m parent && PARENT=$(git rev-parse HEAD)
    git commit -q --allow-empty -m change && CHANGE=$(git rev-parse HEAD)
}

@test "escapes names what broke, and never what was failing before" {
    two_commits
    results '3 hours' main main "$PARENT" -- ran=pass unknown=pass red=fail fine=pass $'a `b` &lt;i>@c&lt;/i>=pass'
    results '1 hour' main main "$CHANGE" -- red=fail fine=pass
    same "$(reckon escapes)" ''
    results '2 hours' pr topic other -- ran=pass
    results '1 hour' main main "$CHANGE" -- ran=fail unknown=fail $'a `b` &lt;i>@c&lt;/i>=fail'
    has "$(reckon escapes)" 'No run of the change itself is known'
    comment=$(reckon escapes --branch topic)
    has "$comment" "- \`ran\`. In the change's own run it ran, and passed."
    has "$comment" "- \`unknown\`. In the change's own run it did not run: no runner started it."
    has "$comment" "- \`\` a \`b\` <i>@c</i> \`\`."
    lacks "$comment" red
}

@test "escapes says why the change's own run skipped a test, and that coverage fell" {
    library
    put reckon.ini '[ignore]' 'paths = out/coin' '[coverage core]' 'sources = lib/'
    program tests/two.c 'return access("out/coin", F_OK);'
    commit parent
    on_main() { CI_COMMIT_BRANCH=main CI_DEFAULT_BRANCH=main test_all; }
    on_main
    echo 'int more(void) { return 4; }' >>lib/core.c && commit change
    cp .reckon/store.db "$SCRATCH/change.db"
    CI=true test_all --mode live --store "$SCRATCH/change.db"
    cp .reckon/store.db "$SCRATCH/main.db"
    on_main
    has "$(reckon escapes)" "- \`core\` has 4 uncovered functions, and had 3."
    cp "$SCRATCH/main.db" .reckon/store.db
    touch out/coin && on_main
    has "$(reckon escapes --change "$SCRATCH/change.db")" "- \`out/two\`. In the change's own run it did not run: nothing that it depends on had changed."
}

@test "escapes names a new flake, a withheld test that failed every repeat, and a rename" {
    two_commits
    results '4 hours' pr topic other -- parse_list=fail
    results '3 hours' main main "$PARENT" -- shaky=fail shaky=pass parse_list=pass old=pass
    results '1 hour' main main "$CHANGE" -- shaky=fail shaky=fail shaky=fail fresh=fail fresh=pass parse_lists=pass old=fail old=pass
    comment=$(reckon escapes)
    has "$comment" "new, and flaky:"$'\n\n'"- \`fresh\` both passed and failed at one commit."$'\n\n'
    has "$comment" "- \`shaky\` failed all 3 times."
    has "$comment" ' parse_list -> parse_lists`'
    lacks "$comment" 'passed at the parent'
}

# The page's markup after its script has run, less that script.
page() {
    reckon report -o "$SCRATCH/page.html"
    HOME=$SCRATCH chromium --headless --no-sandbox --disable-gpu --disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' \
        --dump-dom "file://$SCRATCH/page.html${1:-}" 2>/dev/null | sed '/<style>/,$d'
}

@test "the page makes sense with no store, gives the savings, finds a test, and keeps names as text" {
    needs chromium
    has "$(page)" 'Not known yet'
    library
    program tests/slow.c 'return !usleep(700000);'
    test_all && test_all
    results '1 hour' pr one c1 -- '&lt;/script>&lt;img src=x>=fail:0' '&lt;/script>&lt;img src=x>=pass:0'
    markup=$(page '#test=out+tw')
    has "$markup" 'class="big good"'
    has "$markup" 'out/slow is '
    has "$markup" '<rect'
    has "$markup" '<td>out/two</td>'
    lacks "$markup" '<td>out/one</td>'
    has "$markup" '>&lt;/script&gt;&lt;img src=x&gt;</span>'
    has "$markup" '1 in 2'
}
