# make reference    remake the generated pages of docs/reference/; a test fails while one is stale

reference: tools $(BUILD)/bin/aneonnx
	$(Q)rm -f docs/reference/registers/*.md
	ANE_REGDB= $(BUILD)/bin/anereg doc docs/reference/registers
	$(PYTHON) -B scripts/reference.py $(BUILD)/bin docs/reference

.PHONY: reference
