# make install, make uninstall    under PREFIX, below DESTDIR if that is set
# make dist                       the source, as build/anekit-VERSION.tar.gz
# make deb                        Debian's packages from that, in build/deb
# make test-install               tries all of these

PREFIX ?= /usr/local
# Relative to PREFIX, so that the installed tree can be moved: lib, lib64 or lib/TRIPLET.
LIBDIR ?= lib
ZSHDIR ?= share/zsh/site-functions
INSTALL ?= install

# Packagers often give them in full.
override LIBDIR := $(patsubst $(PREFIX:%/=%)/%,%,$(LIBDIR))
override ZSHDIR := $(patsubst $(PREFIX:%/=%)/%,%,$(ZSHDIR))
ifneq ($(filter install uninstall,$(MAKECMDGOALS)),)
$(foreach name,LIBDIR ZSHDIR,$(if $(filter /%,$($(name))),$(error $(name)=$($(name)) is outside PREFIX=$(PREFIX))))
endif

# The shared library. It shows only what lib/api/anekit.h declares.
ABI = 0
ifeq ($(shell uname),Darwin)
LIBRARY = libanekit.$(ABI).dylib
LIBRARY_LINK = libanekit.dylib
LIBRARY_FLAGS = -dynamiclib -install_name @rpath/$(LIBRARY)
else
LIBRARY = libanekit.so.$(ABI)
LIBRARY_LINK = libanekit.so
LIBRARY_FLAGS = -shared -Wl,-soname,$(LIBRARY) -ldl -pthread
endif

LINT_FLAGS += -Ilib/api $(MANUAL_FLAGS)

$(BUILD)/lib/$(LIBRARY): PACKAGE_LIBS = $(LIBRARY_FLAGS)
$(BUILD)/lib/$(LIBRARY): $(call objects,lib/api/*.c) $(BUILD)/libanekit.a
	$(link)
	$(Q)ln -sf $(LIBRARY) $(@D)/$(LIBRARY_LINK)

# Each command describes itself, from the table that it parses its options by.
MANUAL_FLAGS = -DANEKIT_DATE='"$(DATE)"' -DANEKIT_TOOLS='"$(sort $(TOOLS))"'
$(BUILD)/obj/tools/cli/manual.o: PACKAGE_FLAGS = $(MANUAL_FLAGS)
describe = mkdir -p $(@D) && ANE_REGDB= $< --help=$(1) >$@

$(BUILD)/man/%.1: $(BUILD)/bin/%
	$(Q)$(call describe,man)

$(BUILD)/completion/bash/%: $(BUILD)/bin/%
	$(Q)$(call describe,bash)

$(BUILD)/completion/zsh/_%: $(BUILD)/bin/%
	$(Q)$(call describe,zsh)

library: $(BUILD)/lib/$(LIBRARY)
manuals: $(TOOLS:%=$(BUILD)/man/%.1) $(TOOLS:%=$(BUILD)/completion/bash/%) $(TOOLS:%=$(BUILD)/completion/zsh/_%)
all: library manuals

# zsh and dash pass the ~ of PREFIX=~/.local on as it is.
at_home = $(if $(filter ~ ~/%,$(firstword $(1))),$(HOME)$(patsubst ~%,%,$(1)),$(1))
ROOT = $(call at_home,$(DESTDIR))$(call at_home,$(PREFIX))

# `install -d` would change the mode of a folder that is there already.
make_folder = umask 022 && mkdir -p "$(ROOT)/$(1)"
put = $(call make_folder,$(3)) && $(INSTALL) -m $(1) $(2) "$(ROOT)/$(3)"
put_tree = find $(1) -type f | while read -r file; do $(call put,644,"$$file",$(2)/$${file%/*}) || exit 1; done
SMALL_SAMPLES = $(patsubst %,$(BUILD)/dumps/%.hwx,add chain conv network relu table)
OWN_FOLDERS = share/anekit share/doc/anekit

# Outside /usr the loader does not look for the library unless it is told.
comma = ,
PC_PREFIX = $(if $(filter /usr,$(PREFIX)),/usr,$${pcfiledir}/..$(subst $() ,,$(foreach part,$(subst /, ,$(LIBDIR)),/..)))
PC_RPATH = $(if $(filter /usr,$(PREFIX)),, -Wl$(comma)-rpath$(comma)$${libdir})

# The old database goes first: a file that a later release lacks would still be read.
install: tools library manuals $(SMALL_SAMPLES)
	$(Q)rm -rf "$(ROOT)/share/anekit/regdb"
	$(Q)$(call put,755,$(PROGRAMS),bin)
	$(Q)$(call put_tree,regdb,share/anekit)
	$(Q)$(call put_tree,docs dumps examples,share/doc/anekit)
	$(Q)$(call put,644,README.md CHANGELOG.md LICENSE,share/doc/anekit)
	$(Q)$(call put,644,$(SMALL_SAMPLES),share/anekit/samples)
	$(Q)$(call put,644,$(TOOLS:%=$(BUILD)/man/%.1),share/man/man1)
	$(Q)$(call put,644,$(TOOLS:%=$(BUILD)/completion/bash/%),share/bash-completion/completions)
	$(Q)$(call put,644,$(TOOLS:%=$(BUILD)/completion/zsh/_%),$(ZSHDIR))
	$(Q)$(call put,644,lib/api/anekit.h,include)
	$(Q)$(call put,644,$(BUILD)/lib/$(LIBRARY),$(LIBDIR))
	$(Q)ln -sf $(LIBRARY) "$(ROOT)/$(LIBDIR)/$(LIBRARY_LINK)"
	$(Q)$(call make_folder,$(LIBDIR)/pkgconfig)
	$(Q)sed -e 's|@PREFIX@|$(PC_PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@RPATH@|$(PC_RPATH)|; s|@VERSION@|$(VERSION)|' \
		lib/api/anekit.pc.in >"$(ROOT)/$(LIBDIR)/pkgconfig/anekit.pc"
	$(Q)chmod 644 "$(ROOT)/$(LIBDIR)/pkgconfig/anekit.pc"
	@echo "Installed in $(ROOT)."

uninstall:
	$(Q)cd "$(ROOT)/" && rm -rf $(OWN_FOLDERS) && rm -f $(TOOLS:%=bin/%) $(TOOLS:%=share/man/man1/%.1) \
		$(TOOLS:%=share/bash-completion/completions/%) $(TOOLS:%=$(ZSHDIR)/_%) include/anekit.h \
		$(addprefix $(LIBDIR)/,$(LIBRARY) $(LIBRARY_LINK) pkgconfig/anekit.pc)

DIST = anekit-$(VERSION)
DIST_FILES = .ci .clang-format .clang-tidy .flake8 .gitattributes .gitignore CHANGELOG.md \
	CONTRIBUTING.md LICENSE MANIFEST.in Makefile README.md bench debian disasm docs dumps examples \
	fuzz lib mk pyproject.toml python regdb scripts setup.py tests tools

# A checkout may hold other people's programs, so there only what git tracks goes in.
list_files = $(if $(wildcard .git),git ls-files,find $(DIST_FILES) -type f ! -name '*.pyc')

dist:
	$(Q)rm -rf $(BUILD)/dist && mkdir -p $(BUILD)/dist/$(DIST) && $(list_files) >$(BUILD)/dist/files
	$(Q)tar cf $(BUILD)/dist/files.tar -T $(BUILD)/dist/files
	$(Q)cd $(BUILD)/dist && tar xf files.tar -C $(DIST) && tar cf - $(DIST) | gzip -n >../$(DIST).tar.gz
	$(Q)rm -r $(BUILD)/dist
	@echo "Made $(BUILD)/$(DIST).tar.gz."

deb: dist
	$(Q)rm -rf $(BUILD)/deb && mkdir $(BUILD)/deb && tar xzf $(BUILD)/$(DIST).tar.gz -C $(BUILD)/deb
	cd $(BUILD)/deb/$(DIST) && MAKEFLAGS= dpkg-buildpackage --no-sign

# tests/test_library.py calls the library through this.
FOLDERS += tests/library
$(BUILD)/tests/calls: PACKAGE_LIBS = -ldl -pthread
$(BUILD)/tests/calls: $(call objects,tests/library/*.c) $(BUILD)/libanekit.a
	$(link)
trials: $(BUILD)/tests/calls

test-install: all
	ANE_BIN=$(BUILD)/bin $(PYTHON) -B tests/run.py installed

FURTHER_TESTS += test-install

.PHONY: library manuals install uninstall dist deb test-install
