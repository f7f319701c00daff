# make          the daemon, frisketctl, libfrisket and the examples, in build/
# make demo     a short tour that needs no camera and no GPU
# make test     every test that needs no GPU; docs/development.md has the other targets
#
# CUDA=0 builds without the CUDA engine, as happens when there is no nvcc.
# OPS=DIR adds your own ops, one for each DIR/NAME.c.

BUILD ?= build
NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
CUDA ?= $(if $(NVCC),1,0)
CUDA_ARCH ?= all-major
CFLAGS ?= -O3 -g
MAKEFLAGS += --jobs=$(shell nproc) --no-builtin-rules

PACKAGES := libuv libcjson libv4l2 libsystemd libpng libturbojpeg
IS_CLANG := $(findstring clang,$(CC))
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
            -Wno-missing-field-initializers $(if $(IS_CLANG),,-Wno-format-truncation) $(if $(WERROR),-Werror)
PROJECT_CPPFLAGS := -I. -Iipc/client -I$(BUILD)/objects -D_GNU_SOURCE \
                    $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES)))

# gcc fuses two turns of a filter's outer loop, and then cannot vectorise the inner one.
NO_JAMMING := $(if $(IS_CLANG),,-fno-loop-unroll-and-jam)

# Fused multiply-add would make the engines round differently.
ALL_CFLAGS = -std=c11 -pthread -fPIC -fvisibility=hidden -ffp-contract=off -fno-math-errno \
             -fno-trapping-math -fno-strict-aliasing $(NO_JAMMING) $(WARNINGS) \
             $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(CFLAGS) $(SANITIZE)
LINK = $(CC) -pthread $(SANITIZE) $(LDFLAGS) -Wl,--as-needed -o $@
LIBS := $(shell pkg-config --libs $(PACKAGES)) -lm

ifeq ($(CUDA),1)
CUDA_HOME ?= $(abspath $(dir $(realpath $(NVCC)))..)
PROJECT_CPPFLAGS += -DWITH_CUDA -isystem $(CUDA_HOME)/include
NVCC_FLAGS := -std=c++17 -O3 -fmad=false -arch=$(CUDA_ARCH) --threads 0 -I. -I$(BUILD)/objects -Xcompiler -fPIC,-Wall \
              $(if $(WERROR),-Werror all-warnings)
# The static runtime starts without a driver, so one binary serves hosts with and without a GPU.
CUDA_LIBS := -L$(CUDA_HOME)/lib64 -lcudart_static -ldl -lrt -lstdc++
NPP_HOME ?= $(CUDA_HOME)
HAS_NPP := $(wildcard $(NPP_HOME)/include/npp.h)
PROJECT_CPPFLAGS += $(if $(HAS_NPP),-DWITH_NPP -isystem $(NPP_HOME)/include)
CUDA_SOURCES := $(wildcard gpu/cuda/*.c)
KERNEL_SOURCES := $(wildcard gpu/cuda/*.cu)
endif

objects = $(patsubst %,$(BUILD)/objects/%.o,$(1))

CLIENT_SOURCES := $(wildcard ipc/client/*.c)
DAEMON_SOURCES := $(filter-out daemon/main.c,$(wildcard capture/*.c capture/*/*.c gpu/*.c \
                  gpu/graph/*.c gpu/ops/*.c gpu/cpu/*.c ipc/*.c daemon/*.c)) $(CUDA_SOURCES) \
                  $(if $(filter x86_64-%,$(shell $(CC) -dumpmachine)),$(wildcard gpu/cpu/avx512/*.c))
COMMON := $(BUILD)/objects/common.a
DAEMON := $(BUILD)/objects/daemon.a $(COMMON)
KERNELS := $(call objects,$(KERNEL_SOURCES))
EXAMPLES := $(patsubst ipc/client/%.c,$(BUILD)/%,$(wildcard ipc/client/examples/*.c))
PROGRAMS := $(BUILD)/frisketd $(BUILD)/frisketctl $(BUILD)/libfrisket.so $(BUILD)/frisket.h

.PHONY: all demo clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(PROGRAMS) $(EXAMPLES)

USER_OPS := $(abspath $(sort $(wildcard $(OPS:%=%/*.c))))
ifneq ($(OPS),)
$(if $(USER_OPS),,$(error OPS=$(OPS) has no .c file))
endif
HASH := \#
define NEWLINE


endef

# Everything is built again when the flags change.
FLAGS_FILE := $(BUILD)/objects/flags
FLAGS := $(CC) $(ALL_CFLAGS) $(NVCC_FLAGS) $(USER_OPS)
ifneq ($(FLAGS),$(file <$(FLAGS_FILE)))
$(shell mkdir -p $(dir $(FLAGS_FILE)))
$(file >$(BUILD)/objects/user_ops.h,$(foreach op,$(USER_OPS),$(HASH)include "$(op)"$(NEWLINE))\
    $(HASH)define USER_OPS(X) $(patsubst %.c,X(%),$(notdir $(USER_OPS))))
$(file >$(FLAGS_FILE),$(FLAGS))
endif

$(BUILD)/objects/%.c.o: %.c $(FLAGS_FILE)
	@mkdir -p $(@D)
	@echo "  CC    $<"
	@$(CC) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/objects/%.cu.o: %.cu $(FLAGS_FILE)
	@mkdir -p $(@D)
	@echo "  NVCC  $<"
	@$(NVCC) $(NVCC_FLAGS) -MMD -MP -c $< -o $@

$(COMMON): $(call objects,$(wildcard core/*.c config/*.c) $(CLIENT_SOURCES))
$(BUILD)/objects/daemon.a: $(call objects,$(DAEMON_SOURCES))
$(BUILD)/objects/%.a:
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/frisketd: $(call objects,daemon/main.c) $(DAEMON) $(KERNELS)
	@echo "  LINK  $@"
	@$(LINK) $^ $(LIBS) $(CUDA_LIBS)

$(BUILD)/frisketctl: $(call objects,$(wildcard ipc/ctl/*.c)) $(COMMON)
	@echo "  LINK  $@"
	@$(LINK) $(filter %.o,$^) $(filter %.a,$^) $(LIBS)

demo: all
	@docs/demo.sh $(BUILD)

clean:
	rm -rf $(BUILD)

include tests/tests.mk $(filter-out tests/tests.mk,$(wildcard ipc/*/*.mk systemd/*.mk tests/*.mk))
-include $(shell find $(BUILD)/objects -name '*.d')
