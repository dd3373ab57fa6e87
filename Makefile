# make deps    install what the build and the tests need
# make         build the commands into build/bin
# make demo    decode a sample program
# make test    run the tests; TESTS=test_hex picks some
# make sanitize, make lint    what CI adds to the tests

VERSION = 0.1.0

BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
PYTHON ?= python3

WARNINGS = -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla -Wcast-qual \
	-Wwrite-strings -Wstrict-prototypes -Wmissing-prototypes -Wno-format-nonliteral
# These expand when used, so that `make deps` works before pkg-config is there.
YAML_CFLAGS = $(shell $(PKG_CONFIG) --cflags yaml-0.1)
YAML_LIBS = $(shell $(PKG_CONFIG) --libs yaml-0.1)
BASE_FLAGS = -std=c11 -D_XOPEN_SOURCE=700 -DANEKIT_VERSION='"$(VERSION)"' -Ilib -Itools $(YAML_CFLAGS)

TOOLS = anedump anediff anereg
PROGRAMS = $(TOOLS:%=$(BUILD)/bin/%)
SOURCES = $(wildcard lib/*/*.c tools/*.c tools/*/*.c)
HEADERS = $(wildcard lib/*/*.h tools/*/*.h)
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(1)))

all: $(PROGRAMS)

$(BUILD)/obj/%.o: %.c Makefile | have-libyaml
	@mkdir -p $(@D)
	@echo "  CC      $<"
	$(Q)$(CC) $(BASE_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/libanekit.a: $(call objects,lib/*/*.c)
	@echo "  AR      $@"
	$(Q)rm -f $@ && $(AR) rcs $@ $^

# A command is tools/NAME.c or the folder tools/NAME.
.SECONDEXPANSION:
$(PROGRAMS): $(BUILD)/bin/%: $$(call objects,tools/$$*.c tools/$$*/*.c tools/cli/*.c) $(BUILD)/libanekit.a
	@mkdir -p $(@D)
	@echo "  LINK    $@"
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(YAML_LIBS) -lm $(LDLIBS) -o $@

have-libyaml:
	@$(PKG_CONFIG) --exists yaml-0.1 || \
		{ echo "pkg-config cannot find libyaml; run 'make deps'." >&2; exit 1; }

deps:
	@sh scripts/deps.sh

demo: all
	$(BUILD)/bin/anedump dumps/add.hex

test: all
	ANE_BIN=$(BUILD)/bin $(PYTHON) -B tests/run.py $(TESTS)

SANITIZERS = -fsanitize=address,undefined -fno-sanitize-recover=all
sanitize:
	ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1 \
		$(MAKE) BUILD=build-sanitize CFLAGS='-O1 -g $(SANITIZERS) -DARENA_SEPARATE' test

lint:
	$(MAKE) BUILD=build-strict CFLAGS='-O2 -Werror' all
	$(Q)clang-format --dry-run --Werror $(SOURCES) $(HEADERS)
	$(Q)printf '%s\n' $(SOURCES) | xargs -P 2 -I {} clang-tidy --quiet {} -- $(BASE_FLAGS) $(WARNINGS)
	shellcheck .ci/run scripts/*.sh
	flake8 tests

format:
	$(Q)clang-format -i $(SOURCES) $(HEADERS)

clean:
	rm -rf build build-sanitize build-strict

# V=1 shows the commands.
Q = $(if $(V),,@)

# With `make -j deps demo`, nothing may start before the packages are there.
ifneq ($(filter deps,$(MAKECMDGOALS)),)
have-libyaml: deps
endif

-include $(SOURCES:%.c=$(BUILD)/obj/%.d)

.PHONY: all have-libyaml deps demo test sanitize lint format clean
.DELETE_ON_ERROR:
