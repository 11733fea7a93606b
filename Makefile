VERSION := 0.2.0
BUILD ?= build
CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong -fstack-clash-protection -fPIE -fno-plt
LDFLAGS ?= -pie -Wl,-z,relro,-z,now
LIBRARIES := libcurl jansson yaml-0.1 libpcre2-8 libevent libevent_openssl openssl

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wformat=2
LANGUAGE = -std=c11 -D_GNU_SOURCE -DKONTRAK_VERSION='"$(VERSION)"' -Iinclude
KONTRAK_CFLAGS = $(LANGUAGE) $(WARNINGS)
KONTRAK_LIBS = $(shell pkg-config --libs $(LIBRARIES)) -lm
SANITIZERS := -g -O1 -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all

# Debian packages, each with the program or the pkg-config module (.pc) that shows it is there.
BUILD_PACKAGES := gcc:$(firstword $(CC)) pkg-config:pkg-config libcurl4-openssl-dev:libcurl.pc \
	libjansson-dev:jansson.pc libyaml-dev:yaml-0.1.pc libpcre2-dev:libpcre2-8.pc \
	libevent-dev:libevent_openssl.pc libssl-dev:openssl.pc
TEST_PACKAGES := $(BUILD_PACKAGES) libcmocka-dev:cmocka.pc python3:python3 openssl:openssl \
	curl:curl libxml2-utils:xmllint cmark-gfm:cmark-gfm \
	dpkg-dev:dpkg-shlibdeps groff-base:groff zsh:zsh fish:fish
LINT_PACKAGES := $(TEST_PACKAGES) clang-format:clang-format clang-tidy:clang-tidy
INTEROP_PACKAGES := $(TEST_PACKAGES) nginx-light:nginx prometheus-alertmanager:prometheus-alertmanager nodejs:node npm:npm
INTEROP_PACKAGES += redis-server:redis-server python3-redis:/usr/lib/python3/dist-packages/redis
INTEROP_PACKAGES += python3-django:/usr/lib/python3/dist-packages/django python3-botocore:/usr/lib/python3/dist-packages/botocore
export PATH := $(PATH):/usr/sbin

SOURCES := $(filter-out harness/cli/main.c harness/data/pack.c,$(wildcard harness/*/*.c reports/*.c))
EMBEDDED := $(sort $(wildcard scenarios/*.yaml scenarios/checks/*.yaml scenarios/shapes/*.yaml scenarios/presets/*.yaml \
	harness/demo/*.yaml harness/demo/*.json harness/draft/*.yaml harness/cli/*.in reports/assets/*))
PACKED := $(filter scenarios/%,$(EMBEDDED))
PACK_SOURCES := $(filter-out %/embedded.c %/packed.c,$(wildcard harness/base/*.c harness/data/*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/embedded.o $(BUILD)/packed.o
SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
ALL_C := $(wildcard harness/*/*.c reports/*.c tests/*/*.c)
ALL_HEADERS := $(wildcard include/kontrak/*/*.h harness/*/*.h reports/*.h tests/*/*.h)

# In a recipe, `$(MAKE) $(PARALLEL)` uses every core unless the caller chose a number.
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
MAKEFLAGS += --no-print-directory
RUN_TESTS = KONTRAK=$(abspath $(BUILD)/kontrak) python3 -B tests/e2e/run.py

.PHONY: all demo test unit e2e sanitize interop lint tools tidy docs format clean packages FORCE
.SECONDARY: $(ALL_C:%.c=$(BUILD)/%.o)
.DELETE_ON_ERROR:

all: $(BUILD)/kontrak

demo:
	@sh .ci/packages install $(BUILD_PACKAGES)
	@$(MAKE) $(PARALLEL) all
	$(BUILD)/kontrak demo

test:
	@sh .ci/packages install $(TEST_PACKAGES) $(if $(NO_BROWSER),,chromium:chromium)
	@$(MAKE) $(PARALLEL) all $(UNIT_TESTS)
	@$(MAKE) unit
	@$(MAKE) e2e

unit: $(UNIT_TESTS)
	@status=0; for test in $^; do $$test || status=1; done; exit $$status

# ONLY=text, here and for interop, runs the tests whose names have that text.
e2e: all
	@$(RUN_TESTS) $(ONLY)

# A sanitizer exits 1 by default, which a test would take for a failed check.
sanitize:
	@ASAN_OPTIONS=exitcode=99:quarantine_size_mb=64 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1 \
		$(MAKE) BUILD=$(BUILD)/sanitize CFLAGS='$(SANITIZERS)' NO_BROWSER=1 test

interop:
	@sh .ci/packages install $(INTEROP_PACKAGES)
	@$(MAKE) $(PARALLEL) all $(BUILD)/interop/installed
	@NODE_PATH=$(abspath $(BUILD)/interop/node_modules) $(RUN_TESTS) --folder tests/interop $(ONLY)

lint:
	@sh .ci/packages install $(LINT_PACKAGES)
	@sh .ci/layers
	@clang-format --dry-run --Werror $(ALL_C) $(ALL_HEADERS)
	@$(MAKE) $(PARALLEL) --keep-going --output-sync BUILD=$(BUILD)/lint WARNINGS='$(WARNINGS) -Werror' tidy
	@sh .ci/circles $(BUILD)/lint harness/draft harness/script harness/runtime harness/steps

# All that test, sanitize and lint need, for when they are to run side by side.
tools:
	@sh .ci/packages install $(LINT_PACKAGES) chromium:chromium

tidy: $(ALL_C:%.c=$(BUILD)/%.tidy)

docs: all
	$(BUILD)/kontrak list --markdown >docs/checks.md

format:
	@sh .ci/packages install clang-format:clang-format
	@clang-format -i $(ALL_C) $(ALL_HEADERS)

clean:
	rm -rf $(BUILD)

packages:
	@sh .ci/packages check $(BUILD_PACKAGES)

$(BUILD)/kontrak: $(BUILD)/harness/cli/main.o $(BUILD)/libkontrak.a
	@echo "LD $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(KONTRAK_LIBS)

$(BUILD)/libkontrak.a: $(OBJECTS) $(BUILD)/SOURCES.list
	@rm -f $@
	@$(AR) rcs $@ $(OBJECTS)

$(BUILD)/%.o: %.c | packages
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) $(KONTRAK_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# Rewritten only when the variable of that name changes, so that removing a file rebuilds what held it.
$(BUILD)/SOURCES.list $(BUILD)/EMBEDDED.list $(BUILD)/VERSION.list: $(BUILD)/%.list: FORCE
	@mkdir -p $(@D)
	@echo '$($*)' | cmp -s - $@ || echo '$($*)' >$@

$(patsubst %.c,$(BUILD)/%.o,$(shell grep -l KONTRAK_VERSION $(ALL_C))): $(BUILD)/VERSION.list

$(BUILD)/embedded.c: harness/base/embed.sh $(EMBEDDED) $(BUILD)/EMBEDDED.list
	@sh $< $(EMBEDDED) >$@

$(BUILD)/embedded.o: $(BUILD)/embedded.c include/kontrak/base/embedded.h | packages
	@$(CC) $(KONTRAK_CFLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(BUILD)/pack: $(PACK_SOURCES:%.c=$(BUILD)/%.o)
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(KONTRAK_LIBS)

$(BUILD)/packed.c: $(BUILD)/pack $(PACKED) $(BUILD)/EMBEDDED.list
	@$< $(PACKED) >$@

$(BUILD)/packed.o: $(BUILD)/packed.c harness/data/packed.h
	@$(CC) $(KONTRAK_CFLAGS) -Iharness/data $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(BUILD)/tests/unit/%: $(BUILD)/tests/unit/%.o $(SUPPORT) $(BUILD)/libkontrak.a
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(KONTRAK_LIBS) -lcmocka

# The object stands for the source and its headers. Without carets, clang omits its count of hidden warnings.
# With its default budget of nodes, the analyser alone would take most of CI's 20 minutes.
$(BUILD)/%.tidy: $(BUILD)/%.o .clang-tidy
	@clang-tidy --quiet $*.c -- $(LANGUAGE) -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=30000
	@touch $@

$(BUILD)/interop/installed: tests/interop/package.json
	@mkdir -p $(@D)
	@cp $< $(@D)
	npm install --prefix $(@D) --ignore-scripts --no-package-lock --no-audit --no-fund --no-update-notifier
	@touch $@

include tests/bench/bench.mk
include tests/fuzz/fuzz.mk
include .packaging/install.mk

-include $(wildcard $(ALL_C:%.c=$(BUILD)/%.d))
