# make fuzz [ONLY=text] [SECONDS=600]. With -jN, N targets run at once.
SECONDS := 600
FUZZERS := $(patsubst tests/fuzz/%_fuzzer.c,%,$(wildcard tests/fuzz/*$(ONLY)*_fuzzer.c))
# The arena needs GCC's name for "under ASan", which clang 14 does not define.
FUZZ_CFLAGS := $(SANITIZERS) -fsanitize=fuzzer-no-link -D__SANITIZE_ADDRESS__

.PHONY: fuzz fuzzers

fuzz:
	$(if $(FUZZERS),,$(error no fuzz target has "$(ONLY)" in its name))
	@sh .ci/packages install $(BUILD_PACKAGES) python3:python3 clang:clang llvm-14:llvm-symbolizer-14 \
		libclang-rt-14-dev:/usr/lib/clang/14/lib/linux
	@$(MAKE) $(PARALLEL) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='$(FUZZ_CFLAGS)' fuzzers
	@$(MAKE) --keep-going $(FUZZERS:%=fuzz-%)

fuzzers: $(FUZZERS:%=$(BUILD)/%_fuzzer)

# The corpus is kept, so a second run goes on from the first.
fuzz-%:
	@python3 -B tests/fuzz/seeds.py $* $(BUILD)/fuzz/corpus/$*
	@echo "Fuzzing $* for $(SECONDS) s; the log is $(BUILD)/fuzz/$*.log"
	@UBSAN_OPTIONS=print_stacktrace=1 $(BUILD)/fuzz/$*_fuzzer $(BUILD)/fuzz/corpus/$* -max_total_time=$(SECONDS) \
		-max_len=16384 -timeout=60 -dict=$(BUILD)/fuzz/corpus/$*.dict -artifact_prefix=$(BUILD)/fuzz/$*- \
		>$(BUILD)/fuzz/$*.log 2>&1 || { tail -n 80 $(BUILD)/fuzz/$*.log; exit 1; }
	@echo "$*: $$(tail -n 1 $(BUILD)/fuzz/$*.log)"

$(BUILD)/%_fuzzer: $(BUILD)/tests/fuzz/%_fuzzer.o $(BUILD)/tests/fuzz/fuzzing.o $(BUILD)/libkontrak.a
	@$(CC) $(CFLAGS) -fsanitize=fuzzer -Wl,--wrap=file_read,--wrap=document_embedded -o $@ $^ $(KONTRAK_LIBS)
