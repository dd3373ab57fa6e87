# make reference    remake docs/registers/ after a change to regdb/; a test fails until then

reference: $(BUILD)/bin/anereg
	$(Q)rm -f docs/registers/*.md
	ANE_REGDB= $(BUILD)/bin/anereg doc docs/registers

.PHONY: reference
