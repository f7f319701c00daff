# What the tests of the engines need beyond tests.mk.

$(BUILD)/tests/test_engines $(BUILD)/tests/engines-on-gpu: $(call objects,tests/unit/trial.c)

# A second build, with the example of a user's own op in it.
.PHONY: user-ops
test-programs: user-ops
user-ops:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/user-ops OPS=gpu/ops/examples CUDA_ARCH=sm_75 \
	    $(BUILD)/user-ops/frisketd $(if $(STANDIN),$(BUILD)/user-ops/tests/frisketd-standin)
