# make lint           strict warnings, clang-tidy, the layout, clang-format, shellcheck, flake8 and mypy
# make lint-layout    only the direction of includes, which needs no build
# make lint-deep      clang-tidy's analyser at its full depth, which takes twenty times as long
# make format         lay the C out as clang-format wants it

strict_make = $(MAKE) --no-print-directory BUILD=build-strict CFLAGS='-O2 -Werror'

lint: lint-layout
	$(Q)clang-format --dry-run --Werror $(SOURCES) $(HEADERS)
	shellcheck .ci/run scripts/*.sh
	flake8 --extend-exclude='build,build-*' .
	mypy --cache-dir $(BUILD)/mypy
	+$(Q)$(strict_make) -k all trials tidy

lint-layout:
	$(Q)$(PYTHON) -B scripts/layout.py

lint-deep:
	+$(Q)$(strict_make) -k ANALYSER_STEPS=225000 tidy

format:
	$(Q)clang-format -i $(SOURCES) $(HEADERS)

# The analyser follows paths through each function until it has taken this many steps. Most
# functions with a loop use all that they are given.
ANALYSER_STEPS = 10000
TIDIED = $(BUILD)/tidy-$(ANALYSER_STEPS)

# A file is looked at again when its object is remade, so also when one of its headers changes.
$(TIDIED)/%.ok: $(BUILD)/obj/%.o .clang-tidy
	@mkdir -p $(@D)
	@echo "  TIDY    $*.c"
	$(Q)clang-tidy --quiet $*.c -- $(BASE_FLAGS) $(LINT_FLAGS) $(WARNINGS) -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=$(ANALYSER_STEPS)
	@touch $@

$(BUILD)/obj/examples/%.o: PACKAGE_FLAGS = -Ilib/api

.SECONDEXPANSION:
tidy: $$(patsubst %.c,$(TIDIED)/%.ok,$$(SOURCES)) $$(call objects,$$(SOURCES))

.PHONY: lint lint-layout lint-deep format tidy
