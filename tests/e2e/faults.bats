#!/usr/bin/env bats
# Whatever happens to reckon or its files, verdicts stay, what was stored stays, and no skip is wrong.
# FAULTS is how many each test injects, and FAULT_SEED chooses them.
load helpers

# Two suites. `kept` is stored already. In the other, out/subject is about to break.
two_suites() {
    RANDOM=${FAULT_SEED:-1}
    export TMPDIR=$SCRATCH
    pair
    put lib/a.c 'int subject(void) { return 0; }'
    make -s
    cp out/subject ../failing
    edit lib/a.c 'return 0' 'return 1'
    make -s
    record out/bystander kept
    cp -a .reckon ../before
}

restore() {
    rm -rf .reckon/* dumps
    cp -a ../before/. .reckon
}

# rounds: as many words as there are faults to inject.
rounds() {
    seq "${FAULTS:-12}"
}

# fault: sets FAULT to a kill, or now and then an error, at a random one of the system calls in ../calls.
# Every other one is at a call that writes.
fault() {
    local calls line name
    mapfile -t calls < <(sed -n '2,$s/^\([a-z_0-9]*\)(.*/\1/p' ../calls | if ((RANDOM % 2)); then cat; else
        grep -E '^(p?write|f.*sync|unlink|rename|link|ftruncate|sendto|flock)'
    fi)
    line=$((RANDOM % ${#calls[@]}))
    name=${calls[line]}
    FAULT=$name:signal=KILL
    [[ $name != @(pwrite64|fsync|fdatasync) ]] || ((RANDOM % 2)) || FAULT=$name:error=EIO
    FAULT=inject=$FAULT:when=$(printf '%s\n' "${calls[@]:0:line+1}" | grep -cx "$name")
    echo "$FAULT"
}

# with_fault COMMAND...: whatever its outcome.
with_fault() {
    fault
    strace -o /dev/null -e "$FAULT" "$@" >/dev/null 2>&1 || :
}

is_still_stored() {
    has "$(reckon run --mode live -- out/bystander kept 2>/dev/null)" 'skipped by reckon'
}

# With out/subject broken, select names it unless it knows no such test, and a live run fails.
skips_nothing_wrongly() {
    local answer
    mv out/subject ../aside && cp ../failing out/subject
    answer=$(outcome reckon select --json)
    has "$(live)" 'exit 2'
    mv ../aside out/subject
    lacks "${answer#*'"skipped"'}" out/subject
}

@test "analyze is killed, or cannot write, at any point" {
    two_suites
    reckon record -- make -s test
    strace -o ../calls reckon analyze
    for _ in $(rounds); do
        restore
        reckon record -- make -s test
        with_fault reckon analyze
        is_still_stored
        reckon analyze
        selects
        skips_nothing_wrongly
    done
}

@test "the dumps that a killed analyze leaves do not spoil their traces" {
    two_suites
    for count in 1 2 3 4 5; do
        restore
        reckon record -- make -s test
        fails strace -o /dev/null -e inject=unlink:signal=KILL:when=$count reckon analyze
        reckon analyze
        selects
        same "$(ls dumps)" ''
    done
}

@test "merge is killed, or cannot write, at any point" {
    two_suites
    REC_STORE=../other.db record make -s test
    cp ../other.db ../original.db
    strace -o ../calls reckon merge ../other.db
    for _ in $(rounds); do
        restore
        with_fault reckon merge ../other.db
        is_still_stored
        cmp ../other.db ../original.db
        reckon merge ../other.db
        selects
        skips_nothing_wrongly
    done
}

@test "run is killed at any point, and the command still ends as it would" {
    two_suites
    local command=(reckon run --mode live -- sh -c 'echo >../verdict; make -sk test; echo $? >../verdict')
    "${command[@]}"
    cp -a .reckon/. ../before
    cp ../failing out/subject
    strace -o ../calls "${command[@]}"
    for _ in $(rounds); do
        restore
        rm -f ../verdict
        fault
        # The pipe ends when the command does.
        { strace -o /dev/null -e "$FAULT" "${command[@]}" || :; } 2>&1 | cat
        [ ! -e ../verdict ] || same "$(<../verdict)" 2
        is_still_stored
        has "$(outcome "${command[@]}" && cat ../verdict)" $'exit 0\n2'
    done
}

@test "the planner is killed at any point" {
    two_suites
    mkdir -p ../tree/{bin,lib/reckon}
    cp "$BUILD/bin/reckon" ../tree/bin
    cp "$BUILD/lib/librec.so" ../tree/lib
    mkdir ../plans
    strace -o ../calls "$BUILD/lib/reckon/planner" "$PWD/out/subject" "$PWD" ../plans/a.plan
    for round in $(rounds); do
        restore
        fault
        put ../tree/lib/reckon/planner '#!/bin/sh' \
            "case \$1 in */subject) set -- $(command -v strace) -o /dev/null -e $FAULT $BUILD/lib/reckon/planner \"\$@\" ;;" \
            "*) set -- $BUILD/lib/reckon/planner \"\$@\" ;; esac" 'exec "$@"'
        chmod +x ../tree/lib/reckon/planner
        REC_CACHE=$SCRATCH/cache-$round ../tree/bin/reckon run -- make -s test
        skips_nothing_wrongly
        REC_CACHE=$SCRATCH/cache-$round record make -s test
        selects
    done
}

# mounting FUNCTION: runs it where it may mount.
mounting() {
    unshare -rm true || skip 'needs user namespaces'
    SCRATCH=$SCRATCH unshare -rm bash -ec "$(declare -f "$1" restore rounds is_still_stored skips_nothing_wrongly \
        live outcome has lacks same complain record selects); RANDOM=$RANDOM; $1"
}

fill_disks() {
    local places=(.reckon "$SCRATCH/temporary" "$SCRATCH/cache" dumps) place
    export TMPDIR=${places[1]} REC_CACHE=${places[2]}
    for round in $(rounds); do
        place=${places[round % 4]}
        rm -rf "${places[@]}" && mkdir "${places[@]}"
        mount -t tmpfs -o size=1m,mode=700 none "$place"
        cp -a ../before/. .reckon
        head -c 1m /dev/zero >"$place/filler" 2>/dev/null || :
        truncate -s "-$((RANDOM % 40 * 4))k" "$place/filler"
        has "$(live)" 'exit 0'
        same "$(outcome reckon record -- make -s test)" 'exit 0'
        reckon analyze || :
        skips_nothing_wrongly
        rm "$place/filler"
        is_still_stored
        record make -s test
        selects
        umount "$place"
    done
}

@test "the disk of the store, the dumps or the cache is full, or nearly" {
    two_suites
    mounting fill_disks
}

protect_folders() {
    export TMPDIR=$SCRATCH/temporary REC_CACHE=$SCRATCH/cache XDG_CACHE_HOME=$SCRATCH/spare
    mkdir "$TMPDIR"
    for place in .reckon dumps "$REC_CACHE" "$TMPDIR"; do
        record make -s test
        reckon record -- make -s test
        mount --bind "$place" "$place"
        mount -o remount,bind,ro "$place"
        has "$(live)" ' skipped 2'
        same "$(outcome reckon record -- make -s test)" 'exit 0'
        reckon analyze || has "$(outcome reckon analyze)" 'cannot use the store'
        is_still_stored
        skips_nothing_wrongly
        umount "$place"
    done
}

@test "the store, the dumps or the cache is read-only" {
    two_suites
    mounting protect_folders
}

damage() {
    local size
    size=$(stat -c %s "$1")
    case $((RANDOM % 4)) in
    0) truncate -s $(((RANDOM * 32768 + RANDOM) % size)) "$1" ;;
    1) dd if=/dev/zero of="$1" bs=512 seek=$((RANDOM % (size / 512 + 1))) count=1 conv=notrunc status=none ;;
    *) printf '%b' "\\x$((RANDOM % 90 + 10))" | dd of="$1" bs=1 seek=$(((RANDOM * 32768 + RANDOM) % size)) conv=notrunc status=none ;;
    esac
}

@test "dumps, everything in the cache, or the store is damaged" {
    two_suites
    export REC_CACHE=$SCRATCH/cache
    for round in $(rounds); do
        restore
        reckon record -- make -s test
        case $((round % 3)) in
        0) files=(dumps/*.dump) && damage "${files[RANDOM % ${#files[@]}]}" ;;
        1) while read -r file; do damage "$file"; done < <(find "$REC_CACHE" -type f -size +0 -printf '%i %p\n' | sort -uk1,1 | cut -d' ' -f2) ;;
        esac
        reckon analyze
        has "$(live)" 'exit 0'
        is_still_stored
        ((round % 3 < 2)) || damage .reckon/store.db
        skips_nothing_wrongly
    done
}

@test "a plan for lanes that was damaged and still parses is refused" {
    two_suites
    record
    reckon plan --full --lanes 2 --json | sed 's|out/subject|out/subjecT|' >../plan.json
    has "$(outcome reckon run --lane 1/2 --plan ../plan.json -- make -s test)" 'checksum'
}

@test "fifty runs at once share a cold cache and one store" {
    two_suites
    REC_CACHE=$SCRATCH/cold xargs -a <(seq 50) -P 50 -I {} reckon run --mode live -- out/subject {} 2>../said
    lacks "$(<../said)" warning
    same "$(sqlite3 .reckon/store.db 'select count(*) from traces')" 51
    is_still_stored
    cp ../failing out/subject
    same "$(reckon select | wc -l)" 50
}
