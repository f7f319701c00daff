# What frisketctl needs for `web` and `mqtt`. The main Makefile includes this.

$(BUILD)/frisketctl: $(call objects,$(wildcard ipc/web/*.c ipc/mqtt/*.c))
$(BUILD)/frisketctl: LIBS += $(shell pkg-config --libs libmicrohttpd libmosquitto)

$(call objects,ipc/web/assets.c): $(wildcard ipc/web/page/*)
$(BUILD)/frisket-bench: | $(BUILD)/frisketctl

# Only Debian's own build of Node looks in Debian's folder of modules unasked.
.PHONY: lint-page
lint: lint-page
lint-page:
	NODE_PATH=/usr/share/nodejs eslint --format unix ipc/web/page
	tsc --project ipc/web

.PHONY: page-picture
page-picture: all $(PYTHON_READY)
	UPDATE_DOCS=1 $(PYTEST) tests/system/test_page.py -k manuals_picture
