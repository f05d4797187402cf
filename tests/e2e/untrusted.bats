#!/usr/bin/env bats
# A store, manifest or report from elsewhere can change which tests run, and nothing else.
load helpers

STORE=.reckon/store.db

# capped COMMAND...: its outcome with 2 GB of memory and 60 seconds of CPU.
capped() {
    (ulimit -v 2000000 -t 60 && outcome "$@")
}

# forged SQL: a recorded store, changed, with the right checksum.
forged() {
    [ -e ../genuine ] || { bystander && record && cp $STORE ../genuine; }
    cp ../genuine $STORE
    sqlite3 $STORE "$1"
    seal $STORE
}

refused() {
    has "$(capped reckon select)" "$1"
    has "$(capped reckon select)" 'exit 3'
    has "$(capped reckon merge --store ../own.db $STORE)" "$1"
}

@test "a view or a trigger in a store is never run" {
    forged 'DROP TABLE gaps; CREATE VIEW gaps AS WITH RECURSIVE n(name) AS (SELECT 1 UNION SELECT name + 1 FROM n) SELECT * FROM n'
    refused "its tables are not reckon's"
    forged 'CREATE TRIGGER t AFTER INSERT ON runs BEGIN SELECT count(*) FROM (WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT * FROM n); END'
    refused "its tables are not reckon's"
    has "$(capped reckon run -- make -s test)" 'exit 0'
}

@test "a small store cannot ask for much memory or time" {
    forged "INSERT INTO facts VALUES (200000000, 20, 'a', '', '')"
    refused 'a fact has a bad id'
    # Each run names the 100,000 facts from 1,000 on, in five bytes.
    forged "INSERT INTO facts SELECT value, 20, '', '', '' FROM generate_series(1000, 101000);
        INSERT INTO runs SELECT NULL, '', '', '', '', '', 0, 0, '', x'd00fa08d06' FROM generate_series(1, 50000)"
    refused 'longer than its size allows'
    forged "UPDATE facts SET subject = '/proc/self/pagemap' WHERE kind = 20 AND subject LIKE '/%'"
    has "$(capped reckon select)" out/bystander
}

@test "a store over the limit, or one that is no file, is refused at once" {
    mkdir .reckon
    truncate -s 3G $STORE
    refused 'over the limit of 2 GB'
    rm $STORE
    mkfifo $STORE
    refused 'is not a file'
}

@test "a store cannot make reckon run a program, or another folder's CMake code" {
    script ../elsewhere/program.sh "touch $SCRATCH/ran"
    cp ../elsewhere/program.sh .
    put ../elsewhere/CTestTestfile.cmake "file(WRITE $SCRATCH/ran x)"
    for program in ../elsewhere/program.sh program.sh; do
        forged "INSERT INTO facts VALUES (1000, 1, 'Makefile', '', randomblob(16)), (1001, 12, 'Makefile', '', ''),
                (1002, 50, '$program', 'GoogleTest' || char(10) || '.', '');
            UPDATE traces SET facts = x'd00f02';
            INSERT INTO scopes SELECT id, 0, 'Case', '', '', 0, 0, 0 FROM traces"
        touch Makefile
        has "$(reckon select --json)" 'the program does not give it'
    done
    forged "UPDATE runs SET runner = 'ctest', folder = '../elsewhere'"
    runs_everything 'is no build of this project'
    [ ! -e ../ran ]
}

@test "a manifest, a plan or a report past a limit is refused with that limit" {
    head -c 200M /dev/zero | gzip -1 >../large.gz
    has "$(capped reckon plan --lanes 2 --manifest ../large.gz)" 'limit of 128 MB'
    { echo '{"a": [' && yes '[],' | head -n 3000000 && echo '[]]}'; } >../dense.json
    has "$(capped reckon plan --lanes 2 --manifest ../dense.json)" 'limit of 4 million'
    has "$(capped reckon run --lane 1/2 --plan ../dense.json -- true)" 'limit of 4 million'
    has "$(capped reckon ingest --commit 1 ../dense.json)" 'limit of 4 million'
    { echo '{"a":' && yes '[' | head -n 100000; } >../deep.json
    has "$(capped reckon ingest --commit 1 ../deep.json)" 'maximum parsing depth'
    truncate -s 300M ../large.xml
    has "$(capped reckon ingest --commit 1 ../large.xml)" 'limit of 256 MB'
}

@test "a module whose sections belie its segments is compared as a whole" {
    pair
    put lib/a.c 'int subject(void) { return 1; }' 'int unused(void) { return 1; }'
    make -s
    printf '\377' | dd of=out/subject bs=1 conv=notrunc status=none seek=$(($(od -An -j40 -N8 -tu8 out/subject) + 64 + 18))
    record
    selects
    has "$(reckon explain out/subject)" 'all of out/subject'
    lacks "$(reckon explain --json out/subject)" 'function subject'
}
