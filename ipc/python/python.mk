# The Python package's extension, and checks on the package. The main Makefile includes this.

# Any Python from 3.10 will do, since the extension keeps to the stable ABI.
ifndef PYTHON_INCLUDE
PYTHON_INCLUDE := $(shell python3 -c 'import sys, sysconfig; \
    sys.version_info >= (3, 10) and print(sysconfig.get_path("include"))' 2>/dev/null)
endif
EXTENSION_OBJECTS := $(call objects,$(wildcard ipc/python/native/*.c))
EXTENSION := $(if $(wildcard $(PYTHON_INCLUDE)/Python.h),$(BUILD)/_native.abi3.so)

all: $(EXTENSION)
lint $(EXTENSION_OBJECTS): private PROJECT_CPPFLAGS += -isystem $(PYTHON_INCLUDE)

$(BUILD)/_native.abi3.so: $(EXTENSION_OBJECTS) $(BUILD)/libfrisket.so
	@echo "  LINK  $@"
	@$(LINK) -shared $(EXTENSION_OBJECTS) -L$(BUILD) -lfrisket

.PHONY: lint-python

lint: lint-python
lint-python: $(PYTHON_READY)
	$(PYTHON) -m mypy --config-file ipc/python/pyproject.toml --cache-dir .mypy_cache/package \
	    ipc/python

# The benchmark times the package and frisketctl too.
$(BUILD)/frisket-bench: | $(BUILD)/libfrisket.so $(EXTENSION) $(BUILD)/frisketctl
