# make python          the package in build/python, and build/python/python, which can import it
# make test-package    pip, the wheel and the sdist, from a fresh clone

# The package is links to its sources. They are made each time, since files come and go.
python: library
	$(Q)mkdir -p $(BUILD)/python/anekit && cd $(BUILD)/python/anekit && \
		for link in *; do [ -e "$$link" ] || rm -f "$$link"; done && \
		for part in "$(CURDIR)/regdb" "$(CURDIR)"/python/anekit/*; do \
			[ -e "$${part##*/}" ] || ln -s "$$part" .; done && \
		ln -sf ../../lib/$(LIBRARY) libanekit.so
	$(Q)printf '#!/bin/sh\nexport PYTHONPATH="%s" PYTHONDONTWRITEBYTECODE=1 %s\nexec %s "$$@"\n' \
		"$(abspath $(BUILD))/python" '$(PYTHON_SETTINGS)' '$(PYTHON)' >$(BUILD)/python/python.new
	$(Q)chmod +x $(BUILD)/python/python.new && mv $(BUILD)/python/python.new $(BUILD)/python/python

all: python

# For setup.py, which names the package's folder.
package-data: library
	$(Q)cp $(BUILD)/lib/$(LIBRARY) "$(PACKAGE_DATA)/libanekit.so" && cp -R regdb "$(PACKAGE_DATA)"

# Only the tests that import the package, in an interpreter that can load a sanitized library.
test-python: all trials
	ANE_BIN=$(BUILD)/bin $(BUILD)/python/python tests/run.py \
		$(basename $(notdir $(wildcard tests/test_python*.py tests/test_onnx*.py)))

test-package: all
	ANE_BIN=$(BUILD)/bin $(PYTHON) -B tests/run.py packaged

FURTHER_TESTS += test-package

.PHONY: python package-data test-python test-package
