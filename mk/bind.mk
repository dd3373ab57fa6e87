# tools/bind is what the commands that run programs share.

$(BUILD)/bin/anerun $(BUILD)/bin/ane-shell: $(call objects,tools/bind/*.c)
