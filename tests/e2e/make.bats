#!/usr/bin/env bats
# How tests are named and judged under make and shells, and what changed files mean there.
load helpers

recipe() {
    put tools/ok.c '#include <stdio.h>' 'int main(void) { return puts("fine") < 0; }'
    put tools/bad.c 'int main(void) { return 1; }'
    put local.mk "check: all$(printf '\n\t%s' "$@")"
    make -s
}

knows() {
    same "$(reckon select --json | jq -r '[.selected[].id, .skipped[]] | sort[]')" "$(printf '%s\n' "$@")"
}

@test "a test is named by its command line, from the root" {
    script tests/cli.sh 'out/ok'
    recipe "cd out && ./ok \$(CURDIR)/data 'two words'" 'timeout 9 out/ok wrapped' 'sh tests/cli.sh fast' 'true'
    record make -s check
    knows "out/ok data 'two words'" 'out/ok wrapped' 'tests/cli.sh fast'
    selects
}

@test "a line that pipes a test, or reads what one wrote, is the test" {
    put expected fine
    recipe 'out/ok | grep -q fine' 'out/ok >out/actual' 'cmp expected out/actual'
    record make -s check
    knows 'cmp expected out/actual' 'out/ok >out/actual' 'out/ok | grep -q fine'
    put expected wrong
    selects 'cmp expected out/actual'
    edit tools/ok.c fine nice
    make -s
    selects 'cmp expected out/actual' 'out/ok >out/actual' 'out/ok | grep -q fine'
}

@test "REC_TEST names a test, and a script that sets it only starts tests" {
    recipe true
    script run.sh 'REC_TEST=first out/ok >/dev/null' 'REC_TEST="second one" sh -c "out/ok; out/ok"'
    record ./run.sh
    knows first 'second one'
    selects
    echo 'REC_TEST=third out/bad' >>run.sh
    runs_everything 'run.sh has changed'
}

@test "a shell's commands are tests, and a script by itself is one" {
    recipe true
    script all.sh 'out/ok'
    record sh -c 'out/ok a; out/ok b'
    record ./all.sh quick
    knows 'all.sh quick' 'out/ok a' 'out/ok b'
}

@test "a failing or killed test stays selected until it passes" {
    program tests/subject.c 'return !access("../mood", 0) || raise(SIGKILL);'
    bystander
    record
    touch ../mood
    selects out/subject
    because out/subject R9 'failed last time'
    record
    selects
}

@test "a failure revokes the traces that verified" {
    program tests/subject.c 'return getppid() && fcntl(9, F_GETFD) < 0; /* old */'
    record
    fails reckon record -- make -s test 9</dev/null
    reckon analyze
    edit tests/subject.c 'getppid()' 'getpid()'
    record
    edit tests/subject.c 'getpid()' 'getppid()'
    make -s
    selects out/subject
}

@test "a line that fails has judged its test" {
    recipe '! out/ok'
    record make -sk check
    because out/ok R9 'failed last time'
}

@test "a run that stopped early names too few tests" {
    recipe out/bad out/ok
    record make -s check
    runs_everything 'make stopped early'
    record make -sk check
    runs_everything 'before out/ok'
    recipe 'for t in 1 2; do out/ok && out/bad $$t || exit 1; done'
    record make -sk check
    runs_everything 'may have stopped'
}

@test "an earlier trace verifies again after a revert" {
    pair
    put lib/a.c 'int subject(void) { return 1; }'
    record
    edit lib/a.c 'return 1' 'return 2'
    record
    edit lib/a.c 'return 2' 'return 1'
    make -s
    selects
}

@test "a forgotten rebuild selects what the source feeds, also when it was recorded so" {
    put lib/limit.h '#define LIMIT 1'
    program tests/subject.c 'return LIMIT;' '#include "limit.h"'
    bystander
    record
    touch lib/limit.h
    selects
    edit lib/limit.h 1 0
    selects out/subject
    because out/subject R7 'lib/limit.h has changed since out/subject was built'
    rm -r .reckon
    record sh -c 'out/subject; out/bystander'
    selects out/subject
}

@test "an old program that is copied in after the edit is still out of date" {
    program tests/subject.c 'return 1;'
    record
    edit tests/subject.c 'return 1;' 'return 0;'
    sleep 0.02
    cp -p out/subject ../cached && mv ../cached out/subject
    because out/subject R7 'tests/subject.c has changed'
}

@test "without depfiles or debug information, #include lines say what feeds a test" {
    put lib/limit.h '#include "inner.def"'
    put lib/inner.def '#define LIMIT 1'
    program tests/subject.c 'return LIMIT;' '#include "limit.h"'
    bystander
    put Makefile 'all: out/subject out/bystander' $'test: all\n\tout/subject\n\tout/bystander' $'out/%: tests/%.c\n\tmkdir -p out; cc -Ilib $< -o $@'
    record
    edit lib/inner.def 1 0
    selects out/subject
}

generated() {
    put width.txt 80
    put local.mk 'FLAGS += -Iout' 'out/tests/subject.c.o: out/width.h' \
        $'out/width.h: width.txt\n\tmkdir -p out; sed "s/^/#define WIDTH /" $< >$@'
    program tests/subject.c 'volatile int width = WIDTH; return width == 80;' '#include "width.h"'
    bystander
}

@test "a file that the build uses in an unknown way runs everything" {
    generated
    record
    put width.txt 72
    runs_everything 'width.txt has changed, and the build uses it'
}

@test "with the build recorded, such a file counts as its products" {
    generated
    reckon record -- make -s test
    reckon analyze
    selects
    put width.txt 72
    runs_everything 'out/width.h has not been made again'
    make -s
    selects out/subject
}

@test "a changed makefile, or a variable that it names, runs everything until the next recording" {
    bystander
    put local.mk 'ARGUMENTS = one $(MORE)'
    record
    MORE=1 runs_everything 'a variable that local.mk names'
    edit local.mk one two
    runs_everything 'local.mk has changed'
    record
    knows 'out/bystander two'
    selects
}

@test "a new file may be a new test, and a removed test is forgotten" {
    bystander
    put cases/a.in a
    recipe 'for case in cases/*.in; do out/ok $$case; done'
    record
    record make -s check
    put NOTES.md words
    selects
    for new in tests/new.c tests/new.sh cases/b.in; do
        put "$new" 'int main(void) { return 0; }'
        runs_everything "$new is new"
        rm "$new"
    done
    script tests/new.sh true
    record
    rm tests/new.sh
    record
    record make -s check
    knows out/bystander 'out/ok cases/a.in'
}

@test "what \$(shell) reads decides which tests there are" {
    put list.txt one
    recipe 'out/ok $(shell cat list.txt)'
    record make -s check
    put list.txt two
    runs_everything 'list.txt has changed'
}

@test "a filtered run leaves the other traces alone, and jobs may run at once" {
    pair
    put lib/a.c 'int subject(void) { return 1; }'
    make -s
    record make -s -j4 test
    record make -s out/subject.run
    knows out/bystander out/subject
    selects
}

@test "a removed source counts once the build has seen it go" {
    bystander
    put lib/spare.c 'int spare(void) { return 4; }'
    record
    rm lib/spare.c
    selects out/bystander
    rm out/bystander
    make -s
    selects
}

@test "a project without git" {
    rm -rf .git
    pair
    put lib/a.c 'int subject(void) { return 1; }'
    breaks lib/a.c 'return 1' 'return 0'
}
