# make reference    remake docs/reference/registers/ after a change to regdb/; a test fails until then

reference: $(BUILD)/bin/anereg
	$(Q)rm -f docs/reference/registers/*.md
	ANE_REGDB= $(BUILD)/bin/anereg doc docs/reference/registers

.PHONY: reference
