#!/usr/bin/env bats
# What a test reads, looks up and starts.
load helpers

READS='static int reads_y(const char *path) { FILE *file = fopen(path, "r"); return file && fgetc(file) == 0x79; }'

subject() {
    program tests/subject.c "$1" "$READS ${2:-}"
    bystander
}

@test "a file's content, but not its time" {
    put data/answer y
    subject 'return reads_y("data/answer");'
    record
    touch data/answer
    selects
    put data/answer n
    selects out/subject
    because out/subject R3 'file data/answer has changed'
    put data/answer y
    selects
}

@test "a file that was looked for and not found" {
    subject 'return access("local.conf", F_OK);'
    changes touch local.conf
    because out/subject R3 'path local.conf now exists'
}

@test "a size and a mode that were looked up" {
    put blob 1234
    subject 'struct stat s; return !stat("blob", &s) && s.st_size == 5 && !(s.st_mode & S_IXUSR);'
    changes chmod +x blob
    chmod -x blob
    selects
    put blob 12345
    selects out/subject
}

@test "a link on the way" {
    put v1/answer y
    put v2/answer n
    ln -s v1 current
    subject 'return reads_y("current/../current/answer");'
    changes ln -sfn v2 current
}

@test "a file behind a link that the test makes and removes" {
    put data/answer y
    subject 'return !symlink("../data", "out/link") && reads_y("out/link/answer") & !unlink("out/link");'
    changes put data/answer n
}

@test "a file behind a link in a folder that the test renamed" {
    put data/answer y
    script tests/subject.sh 'mkdir out/a && ln -s ../../data out/a/link && mv out/a out/b && grep -q y out/b/link/answer && rm -r out/b'
    bystander
    sleep 0.05
    record
    put data/answer n
    selects tests/subject.sh
}

@test "a listing, without the test's own leftovers or reckon's files" {
    subject 'DIR *here = opendir("."); for (struct dirent *e; (e = readdir(here));) if (!strcmp(e->d_name, "stray")) return 0;
             return fopen("leftover", "w") != NULL;'
    make -s
    reckon record -- make -s test
    reckon analyze
    selects
    rm leftover
    selects
    touch dumps/mine.txt
    selects out/subject
    rm dumps/mine.txt
    touch stray
    selects out/subject
}

@test "a test's own files are no inputs" {
    script tests/subject.sh 'folder=$(mktemp -d) && date +%N >"$folder/a" && cat "$folder"/* >/dev/null && rm -r "$folder"' \
        'rm -rf out/work && mkdir -p out/work && echo $$ >out/work/$$ && cp out/work/$$ out/copy && cat out/copy >/dev/null'
    bystander
    record
    selects
}

@test "a cache that the test finds the second time is an input" {
    subject 'return access("out/cache", F_OK) ? fputc(0x79, fopen("out/cache", "w")) : reads_y("out/cache");'
    make -s
    reckon record -- make -s test
    reckon analyze
    selects out/subject
    record
    selects
}

@test "a program that the test compiles and runs" {
    put data/hello.c 'int main(void) { return 0; }'
    script tests/subject.sh 'cc data/hello.c -o out/hello && out/hello && rm out/hello'
    bystander
    record
    selects
    edit data/hello.c 'return 0' 'return 1'
    selects tests/subject.sh
}

@test "a file that changes between the run and analyze" {
    put data/answer y
    subject 'return reads_y("data/answer");'
    make -s
    reckon record -- make -s test
    touch -r data/answer ../time
    put data/answer n
    touch -r ../time data/answer
    reckon analyze
    selects out/subject
    because out/subject R4 'changed after it was read (data/answer)'
}

@test "a program that is rebuilt between the run and analyze" {
    subject 'return 1;'
    make -s
    reckon record -- make -s test
    edit tests/subject.c 'return 1;' 'return 0;'
    make -s
    reckon analyze
    selects out/subject
}

@test "a variable counts if it was asked for" {
    subject 'return !getenv("STRICT");'
    script tests/expands.sh 'test -z "$LAX"'
    program tests/inline.c 'return !system("test -z \"$LAX\"");'
    record
    UNRELATED=1 selects
    STRICT=1 selects out/subject
    LAX=1 selects out/inline tests/expands.sh
}

@test "a variable that printenv is asked for" {
    subject 'return system("printenv STRICT") != 0;'
    record
    UNRELATED=1 selects
    STRICT=1 selects out/subject
}

@test "every variable counts for code that walks the environment" {
    subject 'for (char **entry = environ; *entry; entry++) if (**entry == 0x5a) return 0; return 1;'
    put tests/third.c 'int main(int count, char **words, char **variables) { return !variables[0]; }'
    make -s
    env -i PATH="$PATH" REC_CACHE="$REC_CACHE" sh -ec 'reckon record -- make -s test; reckon analyze; test -z "$(reckon select)"'
    same "$(env -i PATH="$PATH" ZZZ=1 reckon select)" $'out/subject\nout/third'
}

@test "no value is stored, and a secret is cut out of ids" {
    subject 'return getenv("API_TOKEN") && getenv("COLOUR");'
    put local.mk 'ARGUMENTS = --with=$(DEPLOY_KEY)'
    export API_TOKEN=hunter2hunter2 DEPLOY_KEY=opensesame COLOUR=heliotrope
    make -s
    reckon record -- make -s test
    reckon analyze --keep
    fails grep -rE 'hunter2|opensesame|heliotrope' dumps .reckon
    because 'out/subject --with=<secret>' R4 'a secret variable'
}

@test "a library that appears earlier on the search path" {
    subject 'volatile double x = 0; return cos(x) == 1;' 'double cos(double);'
    put local.mk 'LIBS = -Wl,--as-needed -lm -Wl,-rpath,$(CURDIR)/not-yet'
    record
    mkdir not-yet
    echo 'double cos(double x) { return x; }' | cc -w -shared -fPIC -xc - -o not-yet/libm.so.6
    because out/subject R3 'not-yet/libm.so.6 now exists'
}

@test "a plugin's constructor, and a symbol that was looked for" {
    put shared/plugin.c 'int ready;' '__attribute__((noinline)) static int level(void) { volatile int x = 1; return x; }' \
        '__attribute__((constructor)) static void start(void) { ready = level(); }'
    subject 'int fine = 1; for (int i = 0; i < 300; i++) { void *plugin = dlopen("libplugin.so", RTLD_NOW);
             fine &= *(int *)dlsym(plugin, "ready") && !dlsym(plugin, "hook"); dlclose(plugin); } return fine;'
    breaks shared/plugin.c 'x = 1' 'x = 0'
    edit shared/plugin.c 'x = 0; return x; }' 'x = 1; return x; } void hook(void) {}'
    make -s
    because out/subject R2 'exported symbol hook'
}

@test "Python's source counts although its bytecode is cached" {
    put rules.py 'LIMIT = 3'
    script tests/subject.sh "exec env -u PYTHONDONTWRITEBYTECODE /usr/bin/python3 -c 'import rules; assert rules.LIMIT == 3'"
    bystander
    record
    selects
    put rules.py 'LIMIT = 4'
    selects tests/subject.sh
}

@test "a reader runs with its writer, and the writer with it when the file is gone" {
    program tests/a_write.c 'return fputc(0x79, fopen("out/stage", "w"));'
    program tests/b_read.c 'return reads_y("out/stage");' "$READS"
    bystander
    record
    selects
    rm out/stage
    selects out/a_write out/b_read
    out/a_write
    edit tests/b_read.c 'return reads_y' 'return getpid() && reads_y'
    make -s
    selects out/b_read
    edit tests/a_write.c 0x79 0x6e
    make -s
    selects out/a_write out/b_read
}

server() {
    put data/answer y
    local address='struct sockaddr_un at = {AF_UNIX, "out/socket"}; int s = socket(AF_UNIX, SOCK_STREAM, 0); char c;'
    local headers=$'\n#include <sys/socket.h>\n#include <sys/un.h>\n'
    put local.mk 'TOOL_LIBS = -s'
    program tools/server.c "$address unlink(at.sun_path); if (bind(s, (void *)&at, sizeof at) || listen(s, 1)) return 0;
        if (fork()) return 1; close(1); close(2); alarm(20); c = reads_y(\"data/answer\"); return write(accept(s, 0, 0), &c, 1);" "$READS$headers"
    subject "$address return !connect(s, (void *)&at, sizeof at) && read(s, &c, 1) == 1 && c;" "$headers"
}

@test "a client inherits from a server that the run started" {
    server
    put local.mk 'out/subject.run: serve' $'serve: all\n\tout/server'
    record
    selects
    put data/answer n
    selects out/server out/subject
}

@test "a server that its line kills has not failed" {
    server
    edit tools/server.c 'if (fork()) return 1;' ''
    edit tools/server.c '&c, 1);' '&c, 1) && pause();'
    put local.mk $'check: all\n\trm -f out/socket; out/server & until [ -S out/socket ]; do :; done; sleep 0.1; out/subject; kill $$!'
    make -s
    record make -s check </dev/null
    selects
}

@test "coverage counts are no input" {
    subject 'return 1;'
    export FLAGS='-g --coverage'
    record
    selects
}

@test "a server from outside the run makes its client run" {
    server
    make -s
    out/server 3>&-
    reckon record -- make -s test
    reckon analyze
    selects out/subject
    because out/subject R8 'a peer outside the run'
}

@test "a test may talk to itself over TCP" {
    subject 'struct sockaddr_in at = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}}; socklen_t size = sizeof at; int s = socket(AF_INET, SOCK_STREAM, 0);
             return !bind(s, (void *)&at, size) && !listen(s, 1) && !getsockname(s, (void *)&at, &size) &&
                    !connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&at, size);' $'\n#include <netinet/in.h>\n'
    record
    selects
}

@test "standard input counts only for a test that reads it" {
    subject 'return getchar() == 0x79;'
    make -s
    echo y | reckon record -- make -s test
    reckon analyze
    selects out/subject
    put ../input y
    reckon record -- make -s test <../input
    reckon analyze
    selects
    put ../input n
    selects out/subject
}
