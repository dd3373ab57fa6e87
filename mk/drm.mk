# For the tests of Linux's drivers: programs whose system calls on a node go to a stand-in.

ifeq ($(shell uname),Linux)
FOLDERS += tests/drm
FAKE_DRM_TOOLS = $(BUILD)/fake-drm/anerun $(BUILD)/fake-drm/ane-shell
FAKE_DRM_CALLS = $(call objects,tests/drm/system_calls.c) $(BUILD)/libanekit.a
FAKE_DRM_WRAP = -Wl,--wrap=ioctl,--wrap=mmap,--wrap=munmap,--wrap=close

$(BUILD)/fake-drm/anerun $(BUILD)/fake-drm/caller: PACKAGE_LIBS = $(FAKE_DRM_WRAP)
$(BUILD)/fake-drm/ane-shell: PACKAGE_LIBS = $(FAKE_DRM_WRAP) $(EDITOR_LIBS)

$(BUILD)/fake-drm/caller: $(call objects,tests/drm/caller.c) $(FAKE_DRM_CALLS)
	$(link)

.SECONDEXPANSION:
$(FAKE_DRM_TOOLS): $(BUILD)/fake-drm/%: $$(call objects,tools/$$*.c tools/$$*/*.c tools/cli/*.c) \
		$(FAKE_DRM_CALLS)
	$(link)

trials: $(FAKE_DRM_TOOLS) $(BUILD)/fake-drm/caller
endif
