# make sanitize       the tests under ASan and UBSan
# make test-stress    the tests of limits and huge inputs, also under the sanitizers
# make test-clang     the tests on a build by clang, with warnings as errors
# make test-all       all that .ci/run leaves out; other files here add their parts to it

SANITIZERS = -fsanitize=address,undefined -fno-sanitize-recover=all

# The tests start ten thousand processes, so what each costs at its start counts. gcc's static
# runtime loads sooner. ASan records two frames of each allocation; with none it finds no leaks.
STATIC_RUNTIME = $(if $(findstring Free Software,$(shell $(CC) --version)),-static-libasan -static-libubsan)
sanitized_make = ASAN_OPTIONS="exitcode=99:malloc_context_size=2:$$ASAN_OPTIONS" \
	UBSAN_OPTIONS=exitcode=99:print_stacktrace=1 $(MAKE) --no-print-directory BUILD=build-sanitize \
	CFLAGS='-O1 -g1 $(SANITIZERS) -DARENA_SEPARATE' LDFLAGS='$(STATIC_RUNTIME)' \
	PYTHON_SETTINGS='$(if $(STATIC_RUNTIME),$(SANITIZED_PYTHON))'

# Python can load the sanitized library only after gcc's runtime, and it frees little when it exits.
PRELOADED = $(foreach name,libasan.so libubsan.so libstdc++.so,$(shell $(CC) -print-file-name=$(name)))
SANITIZED_PYTHON = LD_PRELOAD="$(PRELOADED)" PYTHONMALLOC=malloc \
	LSAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1

sanitize:
	+$(Q)$(sanitized_make) test
	+$(Q)$(if $(STATIC_RUNTIME),$(sanitized_make) test-python)

test-stress:
	+$(Q)$(MAKE) --no-print-directory test TESTS=--stress
	+$(Q)$(sanitized_make) test TESTS=--stress

test-clang:
	+$(Q)$(MAKE) --no-print-directory BUILD=build-clang CC=clang CFLAGS='-O2 -Werror' test

FURTHER_TESTS += test-stress test-clang lint-deep

# One part at a time, since each uses every processor, and a failure does not stop the rest.
test-all:
	@sh scripts/deps.sh --all
	+@failed=; for part in $(FURTHER_TESTS); do \
		echo "== make $$part"; $(MAKE) --no-print-directory $$part || failed="$$failed $$part"; \
	done; [ -z "$$failed" ] || { echo "These parts failed:$$failed" >&2; exit 1; }

.PHONY: sanitize test-stress test-clang test-all
