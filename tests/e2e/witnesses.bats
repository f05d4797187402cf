#!/usr/bin/env bats
# Independent tools see nothing that reckon misses.
load helpers

build_lua() {
    cc -O2 "$@" -I/usr/include/lua5.4 "$TOP/fixtures/lua/lua.c" -l:liblua5.4.a -lm -ldl
}

# Every path in a plain run under strace, after the loader has finished, is in the dumps of a recorded one.
strace_agrees() {
    strace -f -qq -y -s 4096 -e trace=%file,getdents64,arch_prctl -o ../calls "$@" >/dev/null
    reckon record -- "$@" >/dev/null
    awk '
        /^[0-9]+ +execve\(/ && !/ = -1/ { loading[$1] = 1 }
        /^[0-9]+ +arch_prctl\(ARCH_SET_FS/ { loading[$1] = 0 }
        /resumed>|getcwd\(|\/proc\/[0-9]/ || (loading[$1] && !/execve\(/) { next }
        /symlink\(/ { sub(/"[^"]*"/, "") }
        /getdents64\(/ { sub(/^[^<]*</, ""); sub(/>.*/, ""); print; next }
        match($0, /"[^"]*"/) && RLENGTH > 2 {
            path = substr($0, RSTART + 1, RLENGTH - 2)
            folder = match($0, /\([^"]*<\//) ? substr($0, RSTART + RLENGTH - 1) : here
            sub(/>.*/, "", folder)
            print path ~ /^\// ? path : folder "/" path
        }' here="$PWD" ../calls | sort -u >../seen
    [ "$(wc -l <../seen)" -ge 5 ]
    same "$(dumped_paths dumps | sort -u | comm -13 - ../seen)" ''
}

@test "strace: a C program" {
    put data/a.txt a
    program tests/subject.c 'glob_t found; struct stat s; char path[4096]; time_t now = 0;
        setlocale(LC_ALL, "C.UTF-8"); localtime(&now); getpwuid(0); dlopen("libm.so.6", RTLD_NOW); glob("data/*.txt", 0, 0, &found);
        mkdir("out/d", 0777); symlink("d", "out/l"); realpath("out/l/x", path); lstat("out/l", &s); rename("out/l", "out/m");
        statx(AT_FDCWD, "nothing", 0, 0, (void *)path); fopen("data/b.txt", "r"); return !remove("out/m") && !remove("out/d");' \
        "$(printf '#include <%s.h>\n' glob locale pwd time)"
    make -s
    strace_agrees out/subject
}

@test "strace: sh" {
    put data/deep/a.txt a
    strace_agrees sh -c 'for f in data/*/*; do test -r "$f" && cat <"$f"; done; find data -name "*.txt" | xargs grep a; ls -l data'
}

@test "strace: make" {
    bystander
    make -s
    strace_agrees make -s test
}

@test "strace: Python" {
    put data/a.json '{}'
    strace_agrees /usr/bin/python3 -B -c 'import json, os, ssl, subprocess; json.load(open("data/a.json")); list(os.walk("data")); subprocess.run("true")'
}

@test "callgrind sees no function entered that the trace lacks" {
    build_lua -o lua
    cp "$TOP"/fixtures/lua/*.lua .
    for script in *.lua; do
        valgrind -q --tool=callgrind --compress-strings=no --separate-recs=1 --show-below-main=yes --callgrind-out-file=../profile ./lua "$script" >/dev/null
        awk '/^ob=/ { ours = /\/lua$/ } ours && sub(/^fn=/, "") && !/^0x|\.cold$/' ../profile | sort -u >../entered
        reckon record -- ./lua "$script" >/dev/null
        reckon analyze
        reckon explain --json "lua $script" | sed -nE 's/.*function (.*:)?([^ ]+) (#[0-9]+ )?in lua.*/\2/p' | sort -u >../traced
        [ "$(wc -l <../entered)" -ge 200 ]
        same "$(comm -23 ../entered ../traced)" ''
    done
}

@test "the decoder agrees with objdump and capstone" {
    for name in libc.so.6 libm.so.6 libstdc++.so.6 ld-linux-x86-64.so.2 libsqlite3.so.0; do
        objdump -d -w -M intel "/lib/x86_64-linux-gnu/$name" | compare_decoders "/lib/x86_64-linux-gnu/$name"
    done
}

@test "no flipped bit that changes an output is missed" {
    build_lua -o pie
    build_lua -no-pie -o fixed
    "$TOP/tools/bench/flip-bits" pie 20
    "$TOP/tools/bench/flip-bits" fixed 20
}

@test "moving code and data changes no hash" {
    put filler.c 'int count = 7; const long table[40] = {1}; long zeros[9];' \
        'const char *filler(int i) { return table[i] + zeros[i] + count * 2.75 > 3 ? "some text" : "more of it"; }'
    for layout in -pie -no-pie; do
        build_lua "$layout" -o plain
        build_lua "$layout" filler.c -o moved
        [ "$(hashes plain | wc -l)" -ge 500 ]
        same "$(comm -23 <(hashes plain | sort) <(hashes moved | sort))" ''
    done
}
