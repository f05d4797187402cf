PREFIX ?= /usr/local
BUILD  ?= build
CFLAGS ?= -O2 -g
ZSH_FOLDER ?= site-functions

LIBRARIES = glib-2.0 libelf libdw capstone libprotobuf-c sqlite3 jansson inih libunwind-ptrace expat zlib
WARNINGS  = -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 \
            -Wno-format-nonliteral -Wundef $(WERROR)
INCLUDES := -I. -isystem $(BUILD)/generated $(patsubst -I%,-isystem %,$(shell pkg-config --silence-errors --cflags $(LIBRARIES)))
COMPILE   = -std=gnu11 -D_GNU_SOURCE $(INCLUDES) $(WARNINGS)
LDLIBS   := -Wl,--as-needed $(shell pkg-config --silence-errors --libs $(LIBRARIES)) -liberty -lm

# The preload runs inside other programs, at any instruction, before libc is ready. It takes no flags
# from outside, since a sanitizer or a stack protector would need a library. valgrind 3.19 gives up on
# clang's DWARF 5.
PRELOAD_FLAGS = -O2 -gdwarf-4 -fPIC -ffreestanding -fvisibility=hidden -mgeneral-regs-only -fno-stack-protector \
                -fcf-protection=none -fasynchronous-unwind-tables -U_FORTIFY_SOURCE -D__NO_INLINE__ \
                -DNDEBUG -DXXH_VECTOR=0
PRELOAD_LINK  = -shared -nostdlib -Wl,-z,initfirst,-z,now,-z,defs,--version-script=recorder/preload/exports.map

ifeq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
$(error reckon patches x86-64 code and builds for no other CPU, but $(CC) targets "$(shell $(CC) -dumpmachine)")
endif

objects    = $(patsubst %,$(BUILD)/objects/%.o,$(basename $(wildcard $(1))))
GENERATED  = $(BUILD)/generated/schemas/dump.pb-c.h $(BUILD)/generated/schemas/migrations.h $(BUILD)/generated/reports/page.h
PRELOAD    = $(call objects,recorder/preload/*.c recorder/preload/*.S)
CORE       = $(call objects,core/*/*.c core/*/*/*.c) $(BUILD)/objects/dump.pb-c.o
STEPS      = $(call objects,analyzer/*.c selector/*.c lanes/*.c reports/*.c)
PRODUCT    = lib/librec.so lib/reckon/planner bin/reckon bin/analyze bin/select
TEST_TOOLS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c tests/tools/*.c))
FUZZERS    = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c))
SANITIZED  = $(abspath $(BUILD))/sanitized
SANITIZERS = -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all

all: $(addprefix $(BUILD)/,$(PRODUCT))

$(BUILD)/lib/librec.so: $(PRELOAD) recorder/preload/exports.map
	@mkdir -p $(@D)
	$(CC) $(PRELOAD_LINK) $(PRELOAD) -o $@

$(BUILD)/core.a: $(CORE) $(STEPS)
	$(RM) $@ && $(AR) rcs $@ $^

$(BUILD)/lib/reckon/planner: $(call objects,recorder/planner/*.c) $(BUILD)/core.a
$(BUILD)/bin/reckon: $(call objects,tools/reckon/*.c tools/reckon/*/*.c) $(BUILD)/core.a
$(TEST_TOOLS) $(FUZZERS): $(BUILD)/%: $(BUILD)/objects/%.o $(BUILD)/core.a
$(TEST_TOOLS): LDLIBS += -lcmocka
$(FUZZERS): LDFLAGS += -fsanitize=fuzzer
$(BUILD)/tests/fuzz/patch_plan: $(filter-out %/main.o,$(call objects,recorder/planner/*.c))
$(BUILD)/lib/reckon/planner $(BUILD)/bin/reckon $(TEST_TOOLS) $(FUZZERS):
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(filter %.a,$^) -o $@ $(LDLIBS)

$(BUILD)/bin/analyze $(BUILD)/bin/select: $(BUILD)/bin/reckon
	ln -sf reckon $@

$(BUILD)/objects/recorder/preload/%.o: recorder/preload/%.c Makefile | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(COMPILE) $(PRELOAD_FLAGS) -MD -MP -c $< -o $@
# The frameworks' tables leave out what is zero.
$(BUILD)/objects/core/framework/%.o: COMPILE += -Wno-missing-field-initializers
# The newest expat deprecates functions whose successors the older ones lack.
$(BUILD)/objects/core/history/junit.o: COMPILE += -Wno-deprecated-declarations
# libunwind's _UPT_accessors grows from one release to the next, so the program must hold no copy of it.
$(BUILD)/objects/tools/reckon/checks/stack.o: COMPILE += -fPIC
$(BUILD)/objects/%.o: %.S Makefile
	@mkdir -p $(@D)
	$(CC) -c $< -o $@
$(BUILD)/objects/%.o: %.c Makefile | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(COMPILE) $(CPPFLAGS) $(CFLAGS) -MD -MP -c $< -o $@
$(BUILD)/objects/dump.pb-c.o: $(BUILD)/generated/schemas/dump.pb-c.h
	@mkdir -p $(@D)
	$(CC) $(INCLUDES) $(CFLAGS) -c $(<:.h=.c) -o $@

$(BUILD)/generated/schemas/dump.pb-c.h: schemas/dump.proto
	@mkdir -p $(@D)
	$(if $(shell command -v protoc),protoc,protoc-c) --c_out=$(BUILD)/generated $<
# Each of these files becomes one C string.
$(BUILD)/generated/schemas/migrations.h: $(sort $(wildcard schemas/store/*.sql))
$(BUILD)/generated/reports/page.h: $(addprefix reports/page/,page.html page.css charts.js page.js)
$(BUILD)/generated/schemas/migrations.h $(BUILD)/generated/reports/page.h:
	@mkdir -p $(@D)
	sed -s -e 's/["\\]/\\&/g; s/.*/"&\\n"/; $$s/$$/,/' $^ >$@

TARGET = $(DESTDIR)$(PREFIX)
# So that the loader finds librec.so by that name alone.
UPDATE_LOADER = if [ -z "$(DESTDIR)" ] && [ "$$(id -u)" = 0 ] && [ "$(PREFIX)" = /usr/local ]; then ldconfig; fi

install: all
	install -D $(BUILD)/bin/reckon "$(TARGET)/bin/reckon"
	install -D $(BUILD)/lib/reckon/planner "$(TARGET)/lib/reckon/planner"
	install -m 644 $(BUILD)/lib/librec.so "$(TARGET)/lib/librec.so"
	ln -sf reckon "$(TARGET)/bin/analyze"
	ln -sf reckon "$(TARGET)/bin/select"
	install -D -m 644 recorder/preload/rec.h "$(TARGET)/include/rec.h"
	install -D -m 644 packaging/reckon.bash "$(TARGET)/share/bash-completion/completions/reckon"
	install -D -m 644 packaging/_reckon "$(TARGET)/share/zsh/$(ZSH_FOLDER)/_reckon"
	packaging/man-pages $(BUILD)/bin/reckon "$(TARGET)/share/man/man1"
	install -d "$(TARGET)/share/doc/reckon"
	cp -R README.md CHANGELOG.md docs "$(TARGET)/share/doc/reckon"
	@$(UPDATE_LOADER)

uninstall:
	cd "$(TARGET)" && $(RM) -r $(PRODUCT) lib/reckon include/rec.h share/bash-completion/completions/reckon \
	    share/zsh/$(ZSH_FOLDER)/_reckon share/man/man1/reckon.1 share/man/man1/reckon-*.1 share/doc/reckon
	@$(UPDATE_LOADER)

deb: all
	$(RM) -r $(BUILD)/package
	umask 022 && $(MAKE) install DESTDIR=$(BUILD)/package PREFIX=/usr ZSH_FOLDER=vendor-completions
	umask 022 && packaging/debian-package $(BUILD)/package $(BUILD)

programs: all $(TEST_TOOLS)

demo: all
	@BUILD=$(abspath $(BUILD)) tools/demo

test: programs
	BUILD=$(abspath $(BUILD)) tests/run

fuzzers: $(FUZZERS)

# The unit tests and the fuzz targets, under ASan and UBSan. FUZZ_SECONDS makes it a real fuzzing run.
sanitize: all
	$(MAKE) BUILD=$(SANITIZED) CC=clang CFLAGS='-O1 -g $(SANITIZERS)' programs fuzzers
	BUILD=$(SANITIZED) tests/run tests/unit/*.c
	BUILD=$(SANITIZED) PLAIN_BUILD=$(abspath $(BUILD)) tests/fuzz/run $(or $(FUZZ_SECONDS),0)

bench: programs
	BUILD=$(abspath $(BUILD)) tools/bench/run

lint: $(GENERATED)
	tools/lint $(COMPILE)

clean:
	$(RM) -r $(BUILD)

.PHONY: all install uninstall deb programs fuzzers sanitize demo test bench lint clean
.DELETE_ON_ERROR:
-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)
