# make fuzz    run each target under libFuzzer, ASan and UBSan; docs/reference/limits.md says more

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 60
FUZZ_TARGETS ?= $(patsubst fuzz/targets/%.c,%,$(wildcard fuzz/targets/*.c))
FUZZ_CFLAGS = -O2 -g -fsanitize-coverage=inline-8bit-counters,pc-table $(SANITIZERS) -DARENA_SEPARATE

# Tracing comparisons finds magic numbers, but takes most of the time if it is done everywhere.
FUZZ_TRACED = lib/base/macho.c lib/base/npy.c lib/program/stream.c \
	lib/container/hwx/read.c lib/container/wrapper_read.c \
	$(addprefix disasm/load/,img4.c macho.c elf.c unpack.c) lib/device/m1n1/adt.c lib/device/m1n1/wire.c
build-fuzz/%.o: FUZZ_TRACE = -fsanitize-coverage=trace-cmp
$(call objects,$(FUZZ_TRACED)): PACKAGE_FLAGS += $(FUZZ_TRACE)

FOLDERS += fuzz fuzz/targets
FUZZ_FLAGS = -DFUZZ_ROOT='"$(CURDIR)"'
LINT_FLAGS += $(FUZZ_FLAGS)
$(BUILD)/obj/fuzz/%.o: PACKAGE_FLAGS += $(FUZZ_FLAGS)

# Without libFuzzer's main(), a target replays the files that it is given.
FUZZ_MAIN = fuzz/replay.c
FUZZERS = $(FUZZ_TARGETS:%=$(BUILD)/fuzz/%)

$(FUZZERS): $(BUILD)/fuzz/%: $(BUILD)/obj/fuzz/targets/%.o $(BUILD)/libanekit.a \
		$(call objects,fuzz/harness.c fuzz/explore.c fuzz/command.c tools/cli/*.c $(FUZZ_MAIN))
	$(link)

FIRMWARE_FUZZERS = $(addprefix $(BUILD)/fuzz/,firmware image4 macho names)
$(FIRMWARE_FUZZERS): PACKAGE_LIBS = $(FIRMWARE_LIBS)
$(FIRMWARE_FUZZERS): $(call objects,disasm/*/*.c)

$(BUILD)/fuzz/shell: $(call objects,$(filter-out %/prompt.c,$(wildcard tools/ane-shell/*.c)))

$(BUILD)/fuzz/proxy: $(call objects,fuzz/line.c)

fuzzers: $(FUZZERS)
trials: fuzzers

fuzz-build: all
	$(MAKE) BUILD=build-fuzz CC='$(FUZZ_CC)' CFLAGS='$(FUZZ_CFLAGS)' LDFLAGS=-fsanitize=fuzzer \
		FUZZ_MAIN=fuzz/mutate.c fuzzers

fuzz: fuzz-build
	ANE_BIN=$(BUILD)/bin $(PYTHON) -B fuzz/run.py build-fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

.PHONY: fuzzers fuzz-build fuzz
