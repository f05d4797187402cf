#!/usr/bin/env bats
# mutate, census, audit, gate and replay: each finds a planted fault, and none changes the project.
load helpers

sums() {
    put lib/sum.c 'static const int steps[] = {1, 2, 3, 4};' 'int step(int i) { return steps[i]; }' \
        'int twice(int n) { return 2 * n; }'
    program tests/steps.c 'int sum = 0; for (int i = 0; i < 4; i++) sum += step(i); return sum == 10;' 'int step(int);'
    program tests/twice.c 'return twice(4) == 8;' 'int twice(int);'
    make -s
}

state() {
    find . -type f ! -path './.git/*' ! -path './.reckon/*' -printf '%p %T@ %s\n' | sort
    sqlite3 .reckon/store.db 'select name, hex(facts) from traces'
}

@test "mutate measures both kinds, is repeatable, stores them, and changes no file or trace" {
    sums
    live >/dev/null
    before=$(state)
    first=$(reckon mutate --samples 12 --seed 7 --json -- make -s test)
    same "$(jq -c '[.measured, .missed, .data_mutants]' <<<"$first")" '[12,0,4]'
    same "$(reckon mutate --samples 12 --seed 7 --json -- make -s test)" "$first"
    same "$(state)" "$before"
    has "$(outcome reckon gate)" '8 function, 4 data, 0 missed'
}

@test "mutate reports a test that reaches a function in a way that its trace lacks" {
    put lib/rare.c 'int rare(void) { return 1; }'
    # Only mutate sets an alarm, so no recording sees the call.
    program tests/subject.c 'return !alarm(0) || rare();' 'int rare(void);'
    make -s
    output=$(outcome reckon mutate --samples 30 --seed 1 -- make -s test)
    has "$output" 'missed: out/subject failed, and was not selected, with a trap at the entry of rare'
    has "$output" 'exit 1'
    has "$(outcome reckon gate | grep mutation)" FAIL
}

@test "a flip in the bytes that a probe covers leaves the cases skippable, and is no miss" {
    put lib/small.c 'int first(int *p) { return p[1] == 2; }' 'int second(int *p) { return p[0] == 1; }'
    put reckon.ini '[cases]' 'functions = test_*'
    program tests/unit.c 'int (*volatile all[])(void) = {test_first, test_second}; return all[0]() & all[1]();' \
        'int first(int *), second(int *); int test_first(void) { return first((int[]){1, 2}); } int test_second(void) { return second((int[]){1, 2}); }'
    make -s
    reckon mutate --samples 90 --seed 3 --json -- make -s test >"$SCRATCH/mutants.json"
    has "$(jq -r '.mutants[].mutant' "$SCRATCH/mutants.json" | grep ^bit)" ' of first in'
}

@test "an interrupted mutate, and one that runs out of time, leave the project as it was" {
    program tests/subject.c 'return !usleep(300000);'
    make -s
    live >/dev/null
    before=$(state)
    mkdir "$SCRATCH/tmp"
    TMPDIR=$SCRATCH/tmp fails timeout -s TERM 1 reckon mutate -- make -s test
    same "$(state)" "$before"
    same "$(ls "$SCRATCH/tmp")" ''
    has "$(outcome reckon mutate --timeout 0.1 -- make -s test)" 'did not end in time'
}

# A system call in code that is made at run time is one that the recorder cannot see.
unseen_read() {
    put data.txt words
    program tests/subject.c 'return sneak("data.txt") >= 0;' '#include <sys/mman.h>
        __attribute__((noinline)) long sneak(const char *path) {
            static const unsigned char code[] = {0x31, 0xf6, 0xb8, 2, 0, 0, 0, 0x0f, 0x05, 0xc3};
            void *page = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            return ((long (*)(const char *))memcpy(page, code, sizeof code))(path) + !page; }'
    program tests/honest.c 'return fopen("data.txt", "r") != NULL;'
    bystander
    make -s
}

@test "census finds a gap, and once it is saved a changed file selects that test" {
    unseen_read
    live >/dev/null
    before=$(state)
    output=$(outcome reckon census -- make -s test)
    has "$output" 'gap: out/subject'
    has "$output" '3 tests: 1 pass without the sources, 1 need them and say so, 1 gap'
    same "$(state)" "$before"
    has "$(outcome reckon census --save -- make -s test)" 'exit 1'
    selects
    rm data.txt
    selects out/honest out/subject
    because out/subject R7 census
    has "$(live)" 'exit 2'
    ran out/honest out/subject
}

@test "audit gives the access that the recorder missed, with its stack" {
    unseen_read
    output=$(outcome reckon audit -- make -s test)
    has "$output" 'missed: out/subject, open of data.txt'
    has "$output" '    main'
    has "$output" 'the recorder missed 1'$'\n''exit 1'
    [ ! -e .reckon ]
    has "$(outcome reckon audit -- out/honest)" 'the recorder missed 0'$'\n''exit 0'
}

@test "audit gives the stack behind an incomplete trace" {
    program tests/subject.c 'return ring();' '__attribute__((noinline)) int ring(void) { return syscall(425, 0, 0) < 0; }'
    make -s
    output=$(outcome reckon audit -- make -s test)
    has "$output" 'incomplete: out/subject, for io_uring'
    has "$output" '    ring'
}

enough_evidence() {
    rm -rf .reckon
    add_evidence 20 100 shadow
    add_evidence 5 10 full
    add_evidence 5 50 function
    add_evidence 5 5 data
}

failing_bars() {
    reckon gate --json "$@" | jq -r '.bars[] | select(.passed | not) | .bar'
}

@test "each bar of the gate fails alone" {
    enough_evidence
    has "$(outcome reckon gate)" 'exit 0'
    while read -r count kind bar; do
        enough_evidence
        add_evidence 1 "$count" "$kind"
        same "$(failing_bars)" "$bar"
        has "$(outcome reckon gate)" 'exit 1'
    done <<'END'
1 miss unexplained misses
1 full-miss recall on full runs
1 survivor mutation
7 incomplete eligibility
1 mispredicted fingerprint prediction
7 harmless fingerprint prediction
7 slow selection time
101 wide payoff
END
    for shortfall in 'selective_runs = 101' 'full_runs = 11' 'days = 16'; do
        enough_evidence
        put reckon.ini '[gate]' "$shortfall"
        same "$(failing_bars)" window
    done
}

@test "--since leaves out old rows, and only --prune-before deletes them" {
    enough_evidence
    add_evidence 30 1 miss
    same "$(failing_bars --since 25d)" ''
    same "$(failing_bars --since "$(date -d '25 days ago' +%F)")" ''
    reckon gc
    same "$(failing_bars)" 'unexplained misses'
    has "$(outcome reckon gate --prune-before 03/04/2027)" 'exit 2'
    has "$(outcome reckon gate --prune-before 25d)" 'pruned 1 row'
    same "$(failing_bars)" ''
}

@test "replay reports each commit, steps over one that does not build, and leaves the checkout alone" {
    sums
    commit start
    put README words && commit docs
    edit lib/sum.c '2 * n' 'n == 4 ? 8 : 0' && commit twice
    edit lib/sum.c 'int twice' 'no twice' && commit typo
    edit lib/sum.c 'no twice' 'int twice' && edit lib/sum.c '4};' '5};' && commit breaks
    put lib/sum.c 'not committed'
    reckon replay --last 4 --build make --json -- make -sk test >"$SCRATCH/replay.json"
    same "$(jq -r '.per_commit[] | "\(.subject) \(.problem // "\(.by_module.tests) \(.by_function.tests) \(.failures)")"' "$SCRATCH/replay.json")" \
        "$(printf '%s\n' 'docs 0 0 0' 'twice 2 1 0' 'typo it does not build' 'breaks 2 1 1')"
    same "$(git status --short --ignored)" ' M lib/sum.c'$'\n''!! out/'
}

@test "replay names a miss, and goes on where it was interrupted" {
    unseen_read
    commit start
    put README words && commit docs
    git rm -q data.txt && commit removes
    build="make && echo >>$SCRATCH/builds && { [ -e data.txt ] || [ -e $SCRATCH/again ] || kill \$PPID; }"
    fails reckon replay --last 2 --build "$build" -- make -sk test
    touch "$SCRATCH/again"
    output=$(outcome reckon replay --last 2 --build "$build" -- make -sk test)
    has "$output" 'out/subject'
    has "$output" 'Misses: 1.'$'\n''exit 1'
    same "$(wc -l <"$SCRATCH/builds")" 4
}
