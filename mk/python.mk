# make python          the package in build/python, as links to its sources; build/python/python imports it
# make test-package    pip, the wheel and the sdist, each from a fresh clone

PACKAGE = $(BUILD)/python/anekit

# The links are made each time, since that is the simplest way to follow files that come and go.
python: library
	$(Q)mkdir -p $(PACKAGE) && cd $(PACKAGE) && for link in *; do [ -e "$$link" ] || rm -f "$$link"; done && \
		for part in "$(CURDIR)"/python/anekit/[a-z]* "$(CURDIR)"/python/anekit/_*.py "$(CURDIR)/regdb"; do \
			[ -e "$${part##*/}" ] || ln -s "$$part" .; done && ln -sf ../../lib/$(LIBRARY) libanekit.so
	$(Q)printf '#!/bin/sh\nexport PYTHONPATH="%s" PYTHONDONTWRITEBYTECODE=1 %s\nexec %s "$$@"\n' \
		"$(abspath $(BUILD))/python" '$(PYTHON_SETTINGS)' '$(PYTHON)' >$(BUILD)/python/python.new
	$(Q)chmod +x $(BUILD)/python/python.new && mv $(BUILD)/python/python.new $(BUILD)/python/python

all: python

test-package: all
	ANE_BIN=$(BUILD)/bin $(PYTHON) -B tests/run.py packaged

FURTHER_TESTS += test-package

.PHONY: python test-package
