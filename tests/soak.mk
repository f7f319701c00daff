# The checks for a daemon that runs for years. The main Makefile includes this.

.PHONY: fuzz run-fuzzers soak gpu-check-service

test-programs: $(BUILD)/tests/torn-reads

$(BUILD)/tests/torn-reads: $(call objects,tests/soak/torn_reads.c) $(COMMON)
	$(call link_test)

ifneq ($(findstring thread,$(SANITIZE)),)
export TSAN_OPTIONS := suppressions=$(CURDIR)/tests/soak/tsan-suppressions.txt

# ThreadSanitizer calls what this replaces before instrumented code can run.
$(BUILD)/tests/scripted_driver.so $(call objects,tests/system/support/scripted_driver.c): override SANITIZE =
endif

# The full counts: about two hours.
soak: test-programs $(PYTHON_READY)
	SOAK=1 $(PYTEST) -s tests/system/test_endurance.py
	@$(MAKE) --no-print-directory fuzz FUZZ_LIMIT=-max_total_time=600
	@$(MAKE) --no-print-directory test-sanitized SANITIZERS=thread

ifeq ($(CUDA),1)
test-programs: $(BUILD)/tests/frisketd-faulty $(BUILD)/tests/sandbox.so
gpu-check: gpu-check-service
endif

$(BUILD)/tests/frisketd-faulty: $(call objects,daemon/main.c tests/gpu/faults.cu) $(DAEMON) $(KERNELS)
	$(call link_test,-Xlinker --wrap=queue_begin $(CUDA_LIBS))

$(BUILD)/tests/sandbox.so: $(call objects,tests/gpu/sandbox.c)
	$(call link_test,-shared -ldl)

# systemd-analyze knows its groups of calls. For a host without it, build this on another.
$(BUILD)/tests/allowed-calls.txt: systemd/frisket.service tests/gpu/allowed_calls.py
	@mkdir -p $(@D)
	python3 tests/gpu/allowed_calls.py $< >$@

gpu-check-service: test-programs $(BUILD)/tests/allowed-calls.txt $(PYTHON_READY)
	$(PYTEST) -s tests/gpu

FUZZERS ?= $(patsubst tests/fuzz/%.c,%,$(wildcard tests/fuzz/*.c))
FUZZ_LIMIT ?= -seed=1 -runs=20000

$(BUILD)/fuzz-%: $(call objects,tests/fuzz/%.c) $(DAEMON)
	$(call link_test,-fsanitize=fuzzer)

run-fuzzers: $(FUZZERS:%=$(BUILD)/fuzz-%)
	@set -e; for name in $(FUZZERS); do \
	    $(BUILD)/fuzz-$$name $(FUZZ_LIMIT) -max_len=4096 -timeout=30 -artifact_prefix=$(BUILD)/ \
	        $(BUILD)/corpus/$$name 2>$(BUILD)/$$name.log || { tail -n 60 $(BUILD)/$$name.log; exit 1; }; \
	    echo "$$name: $$(tail -n 1 $(BUILD)/$$name.log)"; \
	done

fuzz: $(BUILD)/frisketd $(PYTHON_READY)
	@$(PYTHON) tests/fuzz/seeds.py $(BUILD)/fuzz/corpus $(BUILD)/frisketd
	@$(MAKE) --no-print-directory run-fuzzers BUILD=$(BUILD)/fuzz CC=clang CUDA=0 CFLAGS="-O1 -g" \
	    SANITIZE="-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all"
