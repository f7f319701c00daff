# Tests, checks and the benchmark. The main Makefile includes this.

.PHONY: test test-programs run-tests test-sanitized test-vm gpu-check bench bench-interfaces docs lint format

VENV := .venv
PYTHON ?= $(VENV)/bin/python
PYTHON_READY := $(if $(filter $(VENV)/%,$(PYTHON)),$(VENV)/ready)
PYTEST = FRISKET_BUILD=$(BUILD) $(PYTHON) -m pytest -q

$(VENV)/ready: tests/requirements.txt
	@echo "Installing the tests' Python packages into $(VENV):" $$(cat $<)
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet -r $<
	@touch $@

UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/test_*.c))
BENCH_SOURCES := $(filter-out %_cuda.c %_npp.c,$(wildcard tests/bench/*.c))
TEST_PROGRAMS := $(UNIT_TESTS) $(BUILD)/frisket-bench $(BUILD)/tests/count_allocations.so \
                 $(BUILD)/tests/scripted_driver.so $(BUILD)/tests/pump

ifeq ($(CUDA),1)
STANDIN := $(call objects,$(wildcard tests/standin/*.c))
TEST_PROGRAMS += $(BUILD)/tests/frisketd-standin $(BUILD)/tests/engines-on-gpu
BENCH_SOURCES += $(wildcard tests/bench/*_cuda.c tests/bench/*.cu)
endif

# Only the benchmark uses NPP, and only if the toolkit has it.
ifneq ($(HAS_NPP),)
BENCH_SOURCES += tests/bench/peer_npp.c
NPP_LIBS := -L$(NPP_HOME)/lib64 -Wl,-rpath,$(NPP_HOME)/lib64 -lnppif -lnppig -lnppim -lnppicc \
            -lnppidei -lnppc
endif

define link_test
@mkdir -p $(@D)
@echo "  LINK  $@"
@$(LINK) $(filter %.o,$^) $(filter %.a,$^) $(LIBS) $(1)
endef

$(BUILD)/tests/test_%: $(call objects,tests/unit/test_%.c) $(STANDIN) $(DAEMON)
	$(call link_test,-lcmocka)

$(BUILD)/tests/engines-on-gpu: $(call objects,tests/unit/test_engines.c) $(DAEMON) $(KERNELS)
	$(call link_test,-lcmocka $(CUDA_LIBS))

$(BUILD)/tests/frisketd-standin: $(call objects,daemon/main.c) $(STANDIN) $(DAEMON)
	$(call link_test)

$(BUILD)/tests/%.so: $(call objects,tests/system/support/%.c)
	$(call link_test,-shared -ldl)

$(BUILD)/tests/pump: $(call objects,tests/bench/pump/pump.c) $(COMMON)
	$(call link_test)

$(BUILD)/frisket-bench: $(call objects,$(BENCH_SOURCES)) $(DAEMON) $(KERNELS) | $(BUILD)/frisketd
	$(call link_test,$(NPP_LIBS) $(CUDA_LIBS))

test-programs: all $(TEST_PROGRAMS)

run-tests: test-programs $(PYTHON_READY)
	@set -e; for test in $(UNIT_TESTS); do $$test; done
	$(PYTEST) -n auto tests/system

# One after the other: the tests of each would be starved by the next one's build.
test:
	@$(MAKE) --no-print-directory run-tests
	@$(MAKE) --no-print-directory test-vm

test-vm: test-programs $(PYTHON_READY)
	$(PYTEST) tests/vm

# Python loads libfrisket from the plain build, since it cannot load a sanitized one.
SANITIZERS ?= address,undefined
test-sanitized: all
	@FRISKET_LIBRARY=$(BUILD)/libfrisket.so $(MAKE) --no-print-directory run-tests \
	    BUILD=$(BUILD)/$(if $(filter thread,$(SANITIZERS)),tsan,asan) CFLAGS="-O1 -g" CUDA_ARCH=sm_75 \
	    SANITIZE="-fsanitize=$(SANITIZERS) -fno-sanitize-recover=all -fno-omit-frame-pointer"

gpu-check: test-programs $(PYTHON_READY)
	$(BUILD)/tests/engines-on-gpu
	compute-sanitizer --error-exitcode 1 --tool memcheck $(BUILD)/tests/engines-on-gpu 40
	compute-sanitizer --error-exitcode 1 --tool racecheck $(BUILD)/tests/engines-on-gpu 15
	FRISKET_ENGINES=cuda $(PYTEST) -n 4 -k cuda tests/system

bench: $(BUILD)/frisket-bench $(PYTHON_READY)
	PYTHON=$(PYTHON) $(BUILD)/frisket-bench

ENGINE ?= auto
bench-interfaces: all $(BUILD)/tests/pump $(PYTHON_READY)
	PYTHONPATH=ipc/python FRISKET_LIBRARY=$(BUILD)/libfrisket.so \
	    $(PYTHON) tests/bench/interfaces.py $(BUILD) $(ENGINE)

FOLDERS := core config capture gpu ipc daemon tests
C_FILES = $(shell find $(FOLDERS) -name '*.[ch]' -o -name '*.cu')
NEEDS_CUDA := gpu/cuda/% tests/standin/% %_cuda.c
TIDY_FILES = $(filter-out $(if $(filter 1,$(CUDA)),,$(NEEDS_CUDA)) $(if $(HAS_NPP),,%_npp.c) \
             gpu/ops/examples/%,$(filter %.c,$(C_FILES)))

lint: $(PYTHON_READY)
	@clang-format --dry-run --Werror $(C_FILES)
	@echo clang-tidy
	@printf '%s\n' $(TIDY_FILES) | xargs -P $$(nproc) -I{} \
	    clang-tidy --quiet {} -- -std=c11 -fno-caret-diagnostics $(PROJECT_CPPFLAGS)
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy tests/bench
	shellcheck setup.sh .ci/run docs/*.sh tests/vm/vm-run tests/vm/*.sh

format: $(PYTHON_READY)
	@clang-format -i $(C_FILES)
	$(PYTHON) -m ruff format --quiet .
	$(PYTHON) -m ruff check --quiet --fix .

docs: all $(PYTHON_READY)
	UPDATE_DOCS=1 $(PYTEST) tests/system/test_manual.py
