#!/usr/bin/env bats
# The command line, the settings, and damage to dumps and stores.
load helpers

STORE=.reckon/store.db

sample() {
    pair
    put lib/a.c 'int subject(void) { return 1; }'
    make -s
}

dump_of() {
    grep -l "$1" dumps/*-*-*-*.dump | grep -v -- -0- | head -n 1
}

overwrite() {
    printf %b "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

@test "the demo selects the one test that the edit can break" {
    local shown
    shown=$("$TOP/tools/demo")
    has "$shown" $'select\nbuild/test_divide\nreckon: 1 of 3 tests'
    has "$shown" 'R2  function divide in build/test_divide has changed'
}

@test "JSON has the decisions and their reasons" {
    sample
    breaks lib/a.c 'return 1' 'return 0'
    same "$(reckon select --json | jq -c .)" \
        '{"everything":false,"selected":[{"id":"out/subject","reasons":[{"rule":"R2","detail":"function subject in out/subject has changed"}]}],"skipped":["out/bystander"]}'
}

@test "bad usage exits 2 and names the cause" {
    sample
    record
    while IFS='|' read -r words cause; do
        read -ra arguments <<<"$words"
        has "$(outcome reckon "${arguments[@]}")" "$cause"
        has "$(outcome reckon "${arguments[@]}")" 'exit 2'
    done <<'END'
select --frobnicate|Unknown option
select stray|usage: reckon select
select --changed nowhere.txt|cannot read nowhere.txt
select --base no-such-branch|git cannot compare
select --root nowhere|is not a folder
analyze nowhere|there is no folder nowhere
explain subject|the nearest is out/subject
record|usage: reckon record
frobnicate|there is no verb
END
    for verb in record analyze select explain status doctor; do has "$(reckon $verb --help)" "reckon $verb"; done
}

@test "record exits as its command does" {
    same "$(outcome reckon record -- sh -c 'exit 7')" 'exit 7'
    has "$(outcome reckon record -- no-such-program)" 'exit 127'
}

@test "a list of changes is read as git prints it and as people save it" {
    sample
    put reckon.ini '[select]' 'run_all_on = "déjà vu.txt"'
    put 'déjà vu.txt' x
    record
    for form in 'déjà vu.txt' 'a\r\n\r\n./déjà vu.txt \r\n' '\xef\xbb\xbfdéjà vu.txt\n' 'a\0déjà vu.txt\0' \
        '"d\\303\\251j\\303\\240 vu.txt"\n' "$PWD/déjà vu.txt\\n"; do
        printf %b "$form" >../list
        runs_everything 'run_all_on names it' --changed ../list
    done
    iconv -f UTF-8 -t UTF-16 ../list | runs_everything 'run_all_on names it' --changed -
    same "$(echo README.md | reckon select --changed -)" ''
}

@test "--base adds what git says has changed" {
    sample
    git add . && git commit -qm first
    echo '# a remark' >>Makefile
    record
    selects
    runs_everything 'Makefile has changed' --base HEAD
}

@test "settings: always, depends, fingerprint and max_age" {
    sample
    printf '\xef\xbb\xbf[Depends]\r\ndocs/*.md = *subject\r\n\r\n[fingerprint]\r\nvariables = IMAGE\r\n' >reckon.ini
    record
    selects
    IMAGE=2 because out/bystander R5 fingerprint
    put docs/guide.md words
    selects out/subject
    printf '[select]\nalways = out/by*\n' >>reckon.ini
    because out/bystander R9 'always runs'
    echo 'max_age = 0s' >>reckon.ini
    because out/subject R4 max_age
}

@test "settings: ignored paths and variables, and a harness" {
    program tests/subject.c 'return fopen("noise.log", "r") && !getenv("JOB_ID");'
    bystander
    script run.sh out/subject out/bystander
    put noise.log 1
    put reckon.ini '[ignore]' 'paths = *.log' 'variables = JOB_*' '[project]' 'harness = run.sh'
    make -s
    record ./run.sh
    put noise.log 2
    JOB_ID=1 selects
    has "$(reckon status)" 'tests       2:'
    edit reckon.ini '*.log' '*.tmp'
    selects out/bystander out/subject
}

@test "a bad setting is an error with its line" {
    put reckon.ini '[select]' '' 'max_age = soon'
    has "$(outcome reckon select)" 'reckon.ini:3: max_age is "soon"'
    put reckon.ini '[select]' 'allways = x'
    has "$(outcome reckon select)" 'reckon.ini:2: there is no key "allways"'
    printf '[select]\rmax_age = "1d"\r[depends]\rdata =\r' >reckon.ini
    has "$(outcome reckon select)" 'reckon.ini:4: name the tests that depend on data'
}

@test "a missing, empty, cut or foreign store runs everything" {
    runs_everything 'there is no store'
    sample
    record
    cp $STORE ../good
    truncate -s 9000 $STORE
    runs_everything damaged
    : >$STORE
    runs_everything empty
    sqlite3 $STORE 'CREATE TABLE mine (x)'
    runs_everything 'another program'
    same "$(reckon select --json | jq .everything)" true
}

@test "a store that still parses but was changed is damaged, and analyze sets it aside" {
    sample
    record
    sqlite3 $STORE "DELETE FROM tests WHERE name = 'out/subject'"
    runs_everything checksum
    record
    selects
    test -s $STORE.damaged
}

@test "no damaged byte of the store yields a wrong skip" {
    sample
    breaks lib/a.c 'return 1' 'return 0'
    cp $STORE ../good
    RANDOM=7
    for _ in {1..60}; do
        cp ../good $STORE
        overwrite $STORE $(((RANDOM * 32768 + RANDOM) % $(stat -c %s $STORE))) '\x55\xaa'
        [[ $(outcome reckon select) =~ ^out/subject$'\n'.*'exit 0'$|'exit 3'$ ]]
    done
}

@test "a newer store is neither read nor written, and the dumps stay" {
    sample
    record
    sqlite3 $STORE 'PRAGMA user_version = 99'
    cp $STORE ../newer
    runs_everything 'upgrade reckon'
    reckon record -- make -s test
    has "$(outcome reckon analyze)" 'exit 1'
    cmp $STORE ../newer
    test -n "$(ls dumps)"
}

@test "a cut-off, damaged or missing dump makes its test incomplete and loses nothing else" {
    sample
    for damage in 'truncate -s 0' 'truncate -s 500' 'truncate -s 8192' flip flip_unused zero_counters rm; do
        rm -rf .reckon
        reckon record -- make -s test
        flip() { overwrite "$1" 150 '\x01\x02'; }
        flip_unused() { overwrite "$1" 8000 '\x01'; }
        zero_counters() { dd if=/dev/zero of="$1" bs=1 seek=8216 count=200 conv=notrunc status=none; }
        $damage "$(dump_of out/subject)"
        reckon analyze
        selects out/subject
        because out/subject R4 incomplete
    done
}

@test "a damaged dump of the runner runs everything, until the next recording" {
    sample
    reckon record -- make -s test
    truncate -s 100 dumps/*-0-*.dump
    reckon analyze
    runs_everything 'could not be attributed'
    has "$(reckon select)" out/subject
    record
    selects
}

@test "analyze can be repeated, and leaves the user's files alone" {
    sample
    put dumps/notes.dump mine
    reckon record -- make -s test
    reckon analyze --keep
    reckon analyze
    reckon analyze
    selects
    same "$(ls dumps .reckon)" $'.reckon:\nstore.db\n\ndumps:\nnotes.dump'
    has "$(reckon status)" '2 traces'
}

@test "the places can be moved" {
    sample
    export REC_DIR=../dumps REC_STORE=$SCRATCH/stores/one.db
    record
    (cd / && same "$(reckon select --root "$SCRATCH/project")" '')
    test ! -e dumps -a ! -e .reckon
}
