#!/usr/bin/env bats
# Which changes to code and data select a test, and which do not.
load helpers

sample() {
    pair
    put lib/tables.c 'const int squares[] = {0, 1, 4, 9};' 'const char *const names[] = {"north", "south"};'
    put lib/sample.c <<'END'
extern const int squares[];
extern const char *const names[];
/* top */
__attribute__((noinline)) static int scale(int x) { return x * 11; }
__attribute__((noinline)) int pick(int x) {
    switch (x) { case 0: return scale(x); case 1: return 70 / x; case 2: return x << 9; case 3: return scale(x) + 1;
                 case 4: return scale(5) ^ x; default: return 0; }
}
int subject(void) { volatile int i = 3; return pick(i) == 34 && squares[i] == 9 && names[i - 2][1] == 'o'; }
END
}

# Every build must see each of three edits, and none that only moves things.
check_build() {
    export CC=$1 FLAGS=$2
    rm -rf out .reckon
    sample
    record
    edit lib/sample.c '/* top */' 'int more = 4; const char *fresh(void) { return more++ ? "a new text" : ""; }'
    make -s
    selects
    for change in 'sample.c:x * 11:x * 12' 'tables.c:4, 9:4, 8' 'tables.c:south:sauth'; do
        IFS=: read -r file old new <<<"$change"
        edit "lib/$file" "$old" "$new"
        make -s
        fails out/subject
        selects out/subject
        edit "lib/$file" "$new" "$old"
    done
}

@test "gcc: every level of optimisation" {
    for level in 0 1 2 3 s; do check_build gcc "-O$level -g"; done
}

@test "clang: every level of optimisation" {
    for level in 0 1 2 3 s; do check_build clang "-O$level -g"; done
}

@test "fixed addresses, CET, no PLT and packed relocations" {
    check_build gcc '-O2 -g -fno-pie -no-pie'
    check_build clang '-O2 -g -fno-pie -no-pie'
    check_build gcc '-O2 -g -fcf-protection -Wl,-z,ibtplt'
    check_build gcc '-O2 -g -fPIC -fno-plt -Wl,--no-relax'
    check_build gcc '-O2 -g -Wl,-z,pack-relative-relocs'
}

@test "lld, mold and link-time optimisation" {
    check_build gcc '-O2 -g -fuse-ld=lld'
    check_build gcc '-O2 -g -fuse-ld=mold'
    check_build gcc '-O2 -g -fuse-ld=lld -fno-pie -no-pie'
    check_build gcc '-O2 -g -flto'
    check_build clang '-O2 -g -flto=thin -fuse-ld=lld -Qunused-arguments'
}

@test "the large code model depends on every byte" {
    sample
    FLAGS='-O2 -g -mcmodel=large -fPIC' record
    edit lib/tables.c '4, 9' '4, 8'
    FLAGS='-O2 -g -mcmodel=large -fPIC' make -s
    has "$(reckon select)" out/subject
}

@test "a stripped program is compared as a whole" {
    sample
    put local.mk 'LIBS = -s'
    record
    selects
    edit lib/sample.c 'x * 11' 'x * 12'
    make -s
    because out/subject R2 'module out/subject has changed'
}

@test "by module, any change to a program selects it" {
    sample
    record
    edit lib/sample.c 'x * 11' 'x * 12'
    make -s
    same "$(reckon select --granularity module)" $'out/bystander\nout/subject'
}

@test "a table that is addressed from far before it" {
    pair
    put lib/a.c 'const long filler[600] = {1};'
    put lib/b.c 'const long codes[] = {31, 28, 33};'
    put lib/c.c 'extern const long codes[];' '__attribute__((noinline)) long code(long c) { return codes[c - 400]; }' \
        'int subject(void) { volatile long c = 401; return code(c) == 28; }'
    FLAGS='-O2 -g -fno-pie -no-pie' breaks lib/b.c 28 29
}

@test "a table that is addressed from one entry before it" {
    pair
    put lib/a.c 'const long before[] = {1, 2, 3, 4};'
    put lib/b.c 'const long days[] = {31, 28, 33, 30};' 'const long *const one_based = days - 1;'
    put lib/c.c 'extern const long *const one_based;' 'int subject(void) { return one_based[2] == 28; }'
    breaks lib/b.c 28 29
}

@test "a literal that holds a NUL, and that other code points into" {
    pair
    put lib/a.c '#define PAIR "key\0value"' 'const char *value(void) { return PAIR + 4; }' \
        'int subject(void) { const char *volatile all = PAIR; return all[8] == 0x65; }'
    breaks lib/a.c 0value 0valuX
}

@test "such a literal, read backwards from the middle" {
    pair
    put lib/a.c '#define PAIR "key\0value"' 'const char *all(void) { return PAIR; }' \
        'int subject(void) { const char *volatile value = PAIR + 4; return value[-2] == 0x79; }'
    breaks lib/a.c key keX
}

@test "the end of a wide string whose tail another shares" {
    pair
    put lib/a.c 'const int *tail(void) { return L"world"; }' \
        'int subject(void) { const int *volatile all = L"hello world"; return all[10] == 0x64; }'
    record
    sed -i s/world/worlt/ lib/a.c
    make -s
    selects out/subject
}

@test "clang's table of strings without relocations" {
    pair
    put lib/a.c '__attribute__((noinline)) const char *name(int x) {' \
        'switch (x) { case 0: return "zero"; case 1: return "one"; case 2: return "two"; case 3: return "three"; } return 0; }' \
        'int subject(void) { volatile int x = 2; return name(x)[1] == 0x77; }'
    CC=clang breaks lib/a.c two too
}

@test "clang's table of strings, read in a loop" {
    pair
    put lib/a.c 'static const char *const words[] = {"zero", "one", "two", "three"};' \
        'int subject(void) { int sum = 0; for (volatile int n = 4, i = 0; i < n; i++) sum += words[i][1] == 0x77; return sum; }'
    CC=clang breaks lib/a.c two too
}

@test "a table of offsets as clang 19 names and reads it" {
    pair
    put lib/a.c '__asm__(".section .rodata; .p2align 2; .type words.rel, @object; words.rel: .long 1f - words.rel; .size words.rel, 4;"' \
        '"2: .asciz \"first\"; 1: .asciz \"two\"; .text; .globl subject; .type subject, @function; .type spare, @function;"' \
        '"subject: lea words.rel(%rip), %rcx; movslq (%rcx), %rdx; xor %eax, %eax; cmpb $0x77, 1(%rdx,%rcx); sete %al; ret;"' \
        '"spare: lea 2b(%rip), %rax; ret");'
    breaks lib/a.c two too
}

@test "numbers that are only passed on are no offsets, though they would lead into a string" {
    pair
    put lib/a.c '__asm__(".section .rodata; .p2align 2; 1: .long 0x20c; .type gap, @object; gap: .fill 0x200, 1, 1; .size gap, . - gap;"' \
        '".text; .globl subject; .type subject, @function; .type spare, @function;"' \
        '"subject: lea 2f(%rip), %rdi; jmp strlen@PLT; .section .rodata; 2: .asciz \"a rather long text\"; .text;"' \
        '"spare: movslq (%rsi,%rdx,4), %rax; add %rsi, %rax; lea 1b(%rip), %rdi; call puts@PLT; ret");'
    record
    edit lib/a.c 0x20c 0x20e
    make -s
    selects
}

@test "a library's table, indexed at a fixed address" {
    put shared/sizes.c 'const int sizes[] = {10, 20, 30};'
    program tests/subject.c 'volatile int i = 1; return sizes[i] == 20;' 'extern const int sizes[3];'
    bystander
    put local.mk 'LIBS = -lsizes'
    FLAGS='-O2 -g -fno-pie -no-pie' breaks shared/sizes.c 20 21
}

@test "the type that a catch clause names" {
    pair
    put lib/a.cc 'struct Soft {}; struct Hard {};' '__attribute__((noinline)) void raise() { throw Soft(); }' \
        'extern "C" int subject() { try { raise(); } catch (Soft &) { return 1; } catch (...) {} return 0; }'
    CC=clang CXX=clang++ breaks lib/a.cc 'Soft &' 'Hard &'
}

@test "a function that is too short for a probe counts by R6" {
    pair
    put lib/a.c '__asm__(".text; .globl tiny; .type tiny, @function; tiny: mov %edi, %eax; ret; .size tiny, 3;"' \
        '".type next, @function; next: ud2; .size next, 2");'
    put lib/b.c 'int tiny(int, int);' 'int subject(void) { return tiny(1, 0); }'
    breaks lib/a.c %edi %esi
    because out/subject R6 'unprobed function tiny'
}

@test "assembly that jumps into the middle of another function" {
    pair
    put lib/a.c '__asm__(".text; .globl outer; .type outer, @function; outer: nopl 0(%rax,%rax,1); jmp 1f; .size outer, .-outer;"' \
        '".type inner, @function; inner: nopw 1000(%rax,%rax,1); 1: leal 41(%rdi), %eax; ret; .size inner, .-inner");'
    put lib/b.c 'int outer(int);' 'int subject(void) { return outer(1) == 42; }'
    breaks lib/a.c 41 40
}

@test "an IFUNC resolver runs before the probes are there" {
    put tests/subject.c 'static int yes(void) { return 1; } static int no(void) { return 0; }' \
        '__attribute__((noinline)) static int wish(void) { volatile int x = 1; return x; }' \
        'static void *resolve(void) { return wish() ? yes : no; }' \
        'int chosen(void) __attribute__((ifunc("resolve")));' 'int main(void) { return !chosen(); }'
    breaks tests/subject.c 'x = 1' 'x = 0'
}

@test "a new constructor, a thread-local and an interposed function are module-wide" {
    put shared/number.c '#include <stdlib.h>' 'int number(const char *text) { return (int)strtod(text, 0); }'
    program tests/subject.c 'return number("12") == depth && !flag;' 'int number(const char *), flag; __thread int depth = 12; /* end */'
    put local.mk 'LIBS = -lnumber'
    record
    for addition in '__attribute__((constructor)) static void early(void) { flag = 1; }' \
        'double strtod(const char *text, char **end) { return 0; }'; do
        edit tests/subject.c '/* end */' "$addition"
        make -s
        fails out/subject
        selects out/subject
        edit tests/subject.c "$addition" '/* end */'
    done
    edit tests/subject.c 'depth = 12' 'depth = 13'
    make -s
    selects out/subject
}

@test "a plugin that gains an import which nothing defines" {
    put shared/plugin.c 'int unused(void) { return 5; }'
    program tests/subject.c 'return dlopen("libplugin.so", RTLD_NOW) != NULL;'
    bystander
    breaks shared/plugin.c 'return 5;' 'int missing(void); return missing();'
}

@test "a moved assertion counts only for a test in which one failed" {
    put lib/a.c '#include <assert.h>' 'void check(int x) { assert(x > 0); }'
    program tests/bystander.c 'check(1); return 1;' 'void check(int);'
    put tools/misuse.c '#include <assert.h>' 'int main(int count, char **words) { assert(count > 5); }'
    script tests/message.sh 'out/misuse 2>&1 | grep -q misuse.c:2'
    record
    sed -i '1s/^/\n/' lib/a.c tools/misuse.c
    make -s
    fails tests/message.sh
    selects tests/message.sh
}

@test "a moved GoogleTest expectation selects nothing" {
    put tests/subject.cc '#include <gtest/gtest.h>' '__attribute__((noinline)) void expect(int x) { EXPECT_EQ(x, 1); }' \
        'int main() { expect(1); }'
    put local.mk 'LIBS = -lgtest'
    record
    sed -i '1s/^/\n\n/' tests/subject.cc
    make -s
    selects
}

@test "code that asks for CPU features depends on them" {
    program tests/subject.c 'return __builtin_cpu_supports("sse2");'
    record
    has "$(reckon explain --json out/subject)" "the CPU's feature set"
}

@test "Rust: a function, a table and a moved panic" {
    command -v rustc >/dev/null || skip 'needs rustc'
    put lib/main.rs 'static STEPS: [u32; 3] = [3, 5, 8];' \
        '#[inline(never)] fn step(i: usize) -> bool { std::hint::black_box(&STEPS)[i] == 5 }' \
        '#[inline(never)] fn double(i: usize) -> bool { std::hint::black_box(i * 2) == 2 }' \
        'fn main() { let n = std::hint::black_box(1); assert!(if std::env::args().count() > 1 { step(n) } else { double(n) }); }'
    put Makefile 'all: out/main' $'test: all\n\tout/main step\n\tout/main' $'out/main: lib/main.rs\n\trustc -O -g $< --out-dir out'
    record
    sed -i '1s/^/\n/' lib/main.rs
    make -s
    selects
    edit lib/main.rs 'i * 2' 'i * 3'
    make -s
    selects out/main
    edit lib/main.rs '5, 8' '6, 8'
    make -s
    because 'out/main step' R2 step
}

@test "another checkout verifies, although its path is in the code" {
    program tests/subject.c 'const char *volatile here = HERE; return !access(here, R_OK);'
    put local.mk "FLAGS = -O2 -g -DHERE='\"\$(CURDIR)/Makefile\"'"
    record
    cp -R . ../other-checkout
    cd ../other-checkout
    selects out/subject
    rm -r out
    make -s
    selects
}

@test "an import that comes or goes selects nothing, also in a program that exports all its symbols" {
    put lib/other.c '#include <locale.h>' '#include <stdio.h>' 'void *other(void) { fputs("", stdout); return localeconv(); }'
    bystander
    put local.mk 'FLAGS += -rdynamic'
    record
    edit lib/other.c 'localeconv()' 'NULL'
    make -s
    selects
}

@test "a constructor that AddressSanitizer adds to another file selects nothing" {
    put lib/other.c 'int other(int i) { return i; }'
    bystander
    put local.mk 'FLAGS += -fsanitize=address'
    record
    put lib/other.c 'static int table[9] = {1, 2};' 'int other(int i) { return table[i]++; }'
    make -s
    selects
}

@test "UBSan's line numbers count only for a test that got a report" {
    pair
    put lib/a.c '/* top */' 'int twice(int x) { return x * 2; }' 'int subject(void) { return twice(2); }'
    put tests/overflows.c 'int twice(int);' 'int main(void) { return !twice(2000000000); }'
    for compiler in gcc clang; do
        rm -rf out .reckon
        CC=$compiler FLAGS='-O0 -g -fsanitize=undefined' make -s
        record make -s test
        edit lib/a.c '/* top */' $'\n/* top */'
        CC=$compiler FLAGS='-O0 -g -fsanitize=undefined' make -s
        selects out/overflows
    done
}
