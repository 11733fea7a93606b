VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g
LIBRARIES := libcurl jansson yaml-0.1 libpcre2-8 libevent libevent_openssl openssl

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wformat=2
KONTRAK_CFLAGS = -std=c11 -D_GNU_SOURCE -DKONTRAK_VERSION='"$(VERSION)"' -Iinclude $(WARNINGS)
KONTRAK_LIBS = $(shell pkg-config --libs $(LIBRARIES)) -lm

SOURCES := $(filter-out harness/cli/main.c,$(wildcard harness/*/*.c reports/*.c))
EMBEDDED := $(sort $(wildcard scenarios/*.yaml scenarios/checks/*.yaml scenarios/presets/*.yaml \
	harness/demo/*.yaml harness/demo/*.json reports/assets/*))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/embedded.o
SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))

.PHONY: all unit clean
.SECONDARY:

all: $(BUILD)/kontrak

$(BUILD)/kontrak: $(BUILD)/harness/cli/main.o $(BUILD)/libkontrak.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(KONTRAK_LIBS)

$(BUILD)/libkontrak.a: $(OBJECTS)
	@rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) $(KONTRAK_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/embedded.c: harness/base/embed.sh $(EMBEDDED)
	@mkdir -p $(@D)
	@sh $^ >$@.new && mv $@.new $@

$(BUILD)/embedded.o: $(BUILD)/embedded.c
	@$(CC) $(KONTRAK_CFLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(BUILD)/tests/unit/%: $(BUILD)/tests/unit/%.o $(SUPPORT) $(BUILD)/libkontrak.a
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(KONTRAK_LIBS) -lcmocka

unit: $(UNIT_TESTS)
	@status=0; for test in $^; do $$test || status=1; done; exit $$status

clean:
	rm -rf $(BUILD)

-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d)
