# Checks on the Python package. The main Makefile includes this.

.PHONY: lint-python

lint: lint-python
lint-python: $(PYTHON_READY)
	$(PYTHON) -m mypy --config-file ipc/python/pyproject.toml --cache-dir .mypy_cache/package \
	    ipc/python

# The benchmark times the package and frisketctl too.
$(BUILD)/frisket-bench: | $(BUILD)/libfrisket.so $(BUILD)/frisketctl
