# The page that `anedump --html` writes.
#
# make test-browser    drive it in headless Chromium and Firefox
# make bench-page      time it for large programs, and in the browser
# make picture         remake docs/images/page.png

PAGE_SCRIPT = $(patsubst %,lib/report/pictures/script/%.js,database search inspector program page)
PAGE_OBJECT = $(BUILD)/obj/$(BUILD)/page.o
$(BUILD)/libanekit.a: $(PAGE_OBJECT)

# As numbers, since ISO C promises no long strings. A browser drops carriage returns before it
# hashes the script for the page's policy, so they are dropped here too.
embed_file = echo 'static const uint8_t $(1)[] = {'; \
	cat $(2) | tr -d '\r' | od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g'; \
	echo '};'; echo 'const struct span page_$(1) = { $(1), sizeof($(1)) };'

$(BUILD)/page.c: lib/report/pictures/style.css $(PAGE_SCRIPT) mk/page.mk
	@mkdir -p $(@D)
	@echo "  EMBED   $@"
	$(Q){ echo '#include "report/pictures/html_private.h"'; \
		$(call embed_file,style,lib/report/pictures/style.css); \
		$(call embed_file,script,$(PAGE_SCRIPT)); } >$@

test-browser: all
	ANE_BIN=$(BUILD)/bin $(PYTHON) -B tests/run.py $(or $(TESTS),browser_page)

bench-page: all
	ANE_BIN=$(BUILD)/bin $(PYTHON) -B tests/page_tools.py bench

picture: all
	ANE_BIN=$(BUILD)/bin $(PYTHON) -B tests/page_tools.py picture docs/images/page.png

FURTHER_TESTS += test-browser

.PHONY: test-browser bench-page picture
