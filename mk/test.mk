# Tests, fuzzers and linters. CONTRIBUTING.md describes each target.
PYTHON       ?= /usr/bin/python3
JOBS         ?= $(shell nproc)
PYTEST       ?= WEBHOOK_RECEIVER=$(abspath $(PROGRAM)) $(PYTHON) -m pytest -q
SYSTEM_TESTS ?= tests/system
FUZZ_SECONDS ?= 10
SANITIZE     := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all
SUBMAKE       = $(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
FUZZERS    := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/fuzz_*.c))

.PHONY: test test-programs test-built test-unit test-system test-sanitized fuzz fuzz-built lint format

test:
	@scripts/install-packages.sh build run test
	@$(SUBMAKE) test-built

test-programs: $(PROGRAM) $(UNIT_TESTS)

test-built: test-programs
	@$(MAKE) --no-print-directory test-unit
	@$(MAKE) --no-print-directory test-system

test-unit: $(UNIT_TESTS)
	@for test in $^; do \
	    if $$test >$$test.log 2>&1; then echo "  ok $$test"; else cat $$test.log; exit 1; fi; \
	done

# Tests wait much of their time, so there are more workers than cores.
test-system: $(PROGRAM)
	$(PYTEST) -n $$((4 * $(JOBS))) $(SYSTEM_TESTS) $(PYTEST_ARGS)

test-sanitized:
	@scripts/install-packages.sh build run test
	@$(SUBMAKE) BUILD=build/sanitized CFLAGS='$(SANITIZE)' HARDENING= test-built

$(BUILD)/tests/unit/test_route: LINK += -Wl,--wrap=verify
$(UNIT_TESTS): %: %.o $(ARCHIVE)
	@$(CC) $(LINK) -o $@ $^ $(LDLIBS) -lcmocka

fuzz:
	@scripts/install-packages.sh build fuzz
	@$(SUBMAKE) BUILD=build/fuzz CC=clang HARDENING= \
	    CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' fuzz-built

fuzz-built: $(FUZZERS:=.run)

$(FUZZERS): %: %.o $(ARCHIVE)
	@$(CC) $(LINK) -fsanitize=fuzzer -o $@ $^ $(LDLIBS)

# fuzz_NAME starts from the files in tests/fuzz/NAME/, and knows the words in fuzz_NAME.dict.
$(BUILD)/tests/fuzz/fuzz_%.run: $(BUILD)/tests/fuzz/fuzz_%
	@mkdir -p $<.corpus
	@$< -max_total_time=$(FUZZ_SECONDS) -artifact_prefix=$<. \
	    $(addprefix -dict=,$(wildcard tests/fuzz/fuzz_$*.dict)) \
	    $<.corpus $(wildcard tests/fuzz/$*/) >$<.log 2>&1 || { tail -n 60 $<.log; exit 1; }
	@echo "  fuzz_$*: $$(grep '^Done' $<.log)"

FILES    = $(wildcard $(shell git ls-files --cached --others --exclude-standard))
C_FILES  = $(filter %.c %.h,$(FILES))
# Scripts are known by their first line, since hooks have no extension.
SCRIPTS  = $(shell awk 'FNR == 1 && /^\#!.*$(1)/ { print FILENAME } { nextfile }' $(FILES))
SHELL_FILES  = $(sort $(filter %.sh %.bash,$(FILES)) $(call SCRIPTS,sh$$))
PYTHON_FILES = $(sort $(filter %.py,$(FILES)) $(call SCRIPTS,python))

TIDY_CHECKS := $(addprefix tidy/,$(SOURCES) $(wildcard tests/*/*.c))
.PHONY: check-types lint-layers lint-format lint-shell lint-python $(TIDY_CHECKS)

lint:
	@scripts/install-packages.sh build test lint
	@$(SUBMAKE) -k lint-layers lint-format lint-shell lint-python $(TIDY_CHECKS)

# The compiler's own checks, on the source alone.
check-types:
	@$(CC) $(COMPILE) $(WARNINGS) -Werror -fsyntax-only $(SOURCES)

lint-layers: $(OBJECTS)
	@$(PYTHON) scripts/check-layers $(BUILD)

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-shell:
	@shellcheck $(SHELL_FILES)

lint-python:
	@$(PYTHON) -m pyflakes $(PYTHON_FILES)
	@for file in $(filter-out tests/%,$(PYTHON_FILES)); do \
	    MYPYPATH=$${file%/*} $(PYTHON) -m mypy --strict --no-error-summary \
	        --cache-dir=$(BUILD)/mypy $$file || exit 1; \
	done

$(TIDY_CHECKS): tidy/%:
	@clang-tidy --quiet $* -- $(COMPILE) $(WARNINGS) -fno-caret-diagnostics

format:
	@clang-format -i $(C_FILES)

-include $(UNIT_TESTS:=.d) $(FUZZERS:=.d)
