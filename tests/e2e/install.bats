#!/usr/bin/env bats
# What `make install` and the Debian package put in place.
load helpers

@test "install puts everything in place, and uninstall takes all of it away" {
    make -sC "$TOP" BUILD="$BUILD" install DESTDIR="$SCRATCH/stage" PREFIX=/opt/r
    has "$(<"$SCRATCH/stage/opt/r/share/man/man1/reckon-run.1")" '\-\-mode'
    has "$(<"$TOP/CHANGELOG.md")" "## $("$SCRATCH/stage/opt/r/bin/reckon" --version | cut -d' ' -f2)"
    make -sC "$TOP" uninstall DESTDIR="$SCRATCH/stage" PREFIX=/opt/r
    same "$(find "$SCRATCH/stage" ! -type d)" ''
}

@test "the package names its libraries, and its files do the main job" {
    make -sC "$TOP" BUILD="$BUILD" deb >/dev/null
    has "$(dpkg-deb --field "$BUILD"/reckon_*.deb Depends)" libsqlite3
    dpkg-deb --extract "$BUILD"/reckon_*.deb "$SCRATCH/root"
    PATH=$SCRATCH/root/usr/bin:$PATH
    bystander
    make -s
    LD_LIBRARY_PATH=$SCRATCH/root/usr/lib LD_PRELOAD=librec.so make -s test
    has "$(outcome analyze)" '1 traced'
    live >/dev/null
    has "$(live)" 'ran 0 of 1'
}

@test "the program holds no copy of libunwind's data, which is larger on newer systems" {
    same "$(readelf -rW "$BUILD/bin/reckon" | awk '/_UPT_accessors/ { print $3 }')" R_X86_64_GLOB_DAT
}

@test "bash completes verbs and their options" {
    completes() {
        bash -c '. "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _reckon reckon; echo "${COMPREPLY[*]}"' "$TOP/packaging/reckon.bash" reckon "$@"
    }
    same "$(completes re)" 'record replay report'
    same "$(completes run --m)" '--mode --manifest'
    same "$(completes run -- make --m)" ''
}
