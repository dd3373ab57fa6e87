# anefw alone has disasm/, and so alone needs capstone and libelf.

# capstone's headers trip -Wpedantic unless they count as the system's.
FIRMWARE_FLAGS = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags capstone libelf))
FIRMWARE_LIBS = $(shell $(PKG_CONFIG) --libs capstone libelf) -ldl
DISASM_OBJECTS = $(call objects,disasm/*.c)

LINT_FLAGS += $(FIRMWARE_FLAGS)

$(DISASM_OBJECTS): PACKAGE_FLAGS = $(FIRMWARE_FLAGS)
$(DISASM_OBJECTS): | have-firmware-libraries
$(BUILD)/bin/anefw: PACKAGE_LIBS = $(FIRMWARE_LIBS)
$(BUILD)/bin/anefw: $(DISASM_OBJECTS)

have-firmware-libraries:
	@for package in capstone libelf; do $(PKG_CONFIG) --exists $$package || \
		{ echo "pkg-config cannot find $$package; run 'make deps'." >&2; exit 1; }; done

.PHONY: have-firmware-libraries
