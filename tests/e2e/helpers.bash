#!/usr/bin/env bash
# Each test starts in a fresh copy of fixtures/generic, with the built programs on its path.

setup() {
    TOP=$BATS_TEST_DIRNAME/../..
    SCRATCH=$(mktemp -d)
    PATH=$BUILD/bin:$BUILD/tests/tools:$PATH
    unset CI GITHUB_EVENT_NAME GITHUB_STEP_SUMMARY GITHUB_SHA CI_PIPELINE_SOURCE CI_COMMIT_BRANCH
    export LC_ALL=C GIT_AUTHOR_NAME=test GIT_COMMITTER_NAME=test EMAIL=test@example.org
    mkdir -p "$SCRATCH"/project/{lib,tests}
    cd "$SCRATCH/project" || return
    cp "$TOP/fixtures/generic/Makefile" .
    echo out/ >.gitignore
    git init -q . 2>/dev/null
}

teardown() {
    if [ -n "${KEEP_SCRATCH:-}" ]; then echo "kept $SCRATCH"; else rm -rf "$SCRATCH"; fi
}

# put PATH [LINE...]: writes the lines, or standard input, to a file.
put() {
    local path=$1
    shift
    mkdir -p "$(dirname "$path")"
    if [ $# -gt 0 ]; then printf '%s\n' "$@"; else cat; fi >"$path"
    [[ $path != *.sh ]] || chmod +x "$path"
}

script() {
    put "$1" '#!/bin/sh' "${@:2}"
}

# program PATH BODY [DECLARATIONS]: a C program that passes if BODY returns true.
program() {
    put "$1" '#define _GNU_SOURCE 1' \
        "$(printf '#include <%s.h>\n' dirent dlfcn errno fcntl pthread signal stdio stdlib string unistd sys/stat sys/wait)" \
        "${3:-}" "static int holds(void) { $2 }" 'int main(void) { return !holds(); }'
}

# The usual pair: out/subject passes if subject() is true, and out/bystander uses none of it.
pair() {
    put tests/subject.c 'int subject(void);' 'int main(void) { return !subject(); }'
    bystander
}

bystander() {
    put tests/bystander.c 'int main(void) { return 0; }'
}

edit() {
    local text
    text=$(<"$1")
    [[ $text == *"$2"* ]] || complain "$1 does not hold: $2"
    printf '%s\n' "${text/"$2"/"$3"}" >"$1"
}

complain() {
    echo "$*" >&2
    return 1
}

same() {
    [ "$1" = "$2" ] || complain "got:"$'\n'"$1"$'\n'"wanted:"$'\n'"$2"
}

has() {
    [[ $1 == *"$2"* ]] || complain "no \"$2\" in:"$'\n'"$1"
}

outcome() {
    "$@" 2>&1 && echo 'exit 0' || echo "exit $?"
}

# Records a command, `make -sk test` by default, checks that this changes nothing about it, and analyzes.
record() {
    [ $# -gt 0 ] || { make -s && set -- make -sk test; }
    local plain
    plain=$(outcome "$@")
    same "$(outcome reckon record -- "$@")" "$plain"
    reckon analyze
}

# selects [ID...]: select names exactly these tests, and exits 0.
selects() {
    same "$(reckon select 2>"$SCRATCH/summary" || cat "$SCRATCH/summary")" "$(printf '%s\n' "$@")" ||
        { reckon select --json | jq -c ".selected[]" >&2 && false; }
}

# because ID RULE TEXT: the test is selected by that rule, for a reason that holds the text.
because() {
    has "$(reckon explain "$1" | grep "^  $2 ")" "$3"
}

runs_everything() {
    local answer
    answer=$(outcome reckon select "${@:2}")
    has "$answer" 'exit 3' && has "$answer" "$1"
}

# Whether a test fails when it runs by itself.
fails() {
    if "$@" >/dev/null 2>&1; then complain "$* passes"; fi
}

# breaks FILE OLD NEW: after recording, that edit fails out/subject, and selects it and nothing else.
breaks() {
    record
    selects
    edit "$@"
    make -s
    fails out/subject
    selects out/subject
}

# changes COMMAND...: the same for a change that needs no build.
changes() {
    record
    selects
    "$@"
    fails out/subject
    selects out/subject
}

# incomplete TEXT: out/subject runs as before, and always; status and doctor say why.
incomplete() {
    record
    out/subject
    selects out/subject
    has "$(reckon status)" "1 incomplete: $1"
    has "$(reckon doctor)" "    out/subject"
}

# live [COMMAND...]: the outcome of a live run of the command, `make -sk test` by default.
live() {
    [ $# -gt 0 ] || set -- make -sk test
    outcome reckon run --mode live --json "$SCRATCH/run.json" -- "$@"
}

# ran [ID...]: the last live run chose exactly these.
ran() {
    same "$(jq -r '.selected[].id' "$SCRATCH/run.json")" "$(printf '%s\n' "$@")" ||
        { jq -c '.selected[]' "$SCRATCH/run.json" >&2 && false; }
}

lacks() {
    [[ $1 != *"$2"* ]] || complain "\"$2\" is in:"$'\n'"$1"
}

needs() {
    command -v "$1" >/dev/null || skip "there is no $1"
}

# needs_newest PATH: of a release that is not Debian's. .ci/run gets those from conda-forge if it can.
needs_newest() {
    [ -e "${NEWEST_TOOLS:-/missing}/$1" ] || skip "NEWEST_TOOLS has no $1"
}

commit() {
    git add -A && git commit -qm "$1"
}

# results AGE WHERE BRANCH COMMIT [OPTION...] -- NAME=pass|fail[:SECONDS]...: ingests a made-up report.
results() {
    local options=(--at "$(date -ud "$1 ago" +%FT%TZ)" --where "$2" --branch "$3" --commit "$4") result seconds
    shift 4
    while [ "$1" != -- ]; do options+=("$1") && shift; done
    shift
    for result; do
        [[ ${result##*=} == *:* ]] && seconds=${result##*:} || seconds=1
        printf '<testcase name="%s" time="%s">%s</testcase>' "${result%=*}" "$seconds" "$([[ $result != *=fail* ]] || echo '<failure/>')"
    done | sed "s|.*|<testsuite id=\"$RANDOM\">&</testsuite>|" >"$SCRATCH/results.xml"
    reckon ingest "${options[@]}" "$SCRATCH/results.xml" 2>/dev/null
}
