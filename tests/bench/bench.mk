# make bench [ONLY=text] [K6=program]
K6 ?= $(abspath $(BUILD)/k6/bin/k6)

.PHONY: bench

bench:
	@sh .ci/packages install $(TEST_PACKAGES) nginx-light:nginx wrk:wrk time:/usr/bin/time
	@$(MAKE) $(PARALLEL) all $(BUILD)/tests/bench/target $(filter $(abspath $(BUILD))/%,$(K6))
	@K6=$(K6) K6_NO_USAGE_REPORT=true KONTRAK=$(abspath $(BUILD)/kontrak) \
		BENCH_TARGET=$(abspath $(BUILD)/tests/bench/target) python3 -B tests/bench/run.py $(ONLY)

$(BUILD)/tests/bench/target: $(BUILD)/tests/bench/target.o $(BUILD)/libkontrak.a
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(KONTRAK_LIBS)

$(abspath $(BUILD)/k6/bin/k6):
	@command -v micromamba >/dev/null || \
		{ echo "k6 comes from conda-forge: install micromamba, or name your own with K6=PROGRAM" >&2; exit 1; }
	micromamba create --yes --quiet --prefix $(abspath $(BUILD)/k6) --override-channels --channel conda-forge k6
