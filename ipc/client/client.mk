# libfrisket and its examples. The main Makefile includes this.

# Only what the library calls, so that it builds and loads with cJSON alone.
LIBRARY_SOURCES := $(CLIENT_SOURCES) \
                   $(patsubst %,core/%.c,bitmask error headroom lines memory outline text wait)

$(BUILD)/libfrisket.so: $(call objects,$(LIBRARY_SOURCES)) ipc/client/exports.map
	@echo "  LINK  $@"
	@$(LINK) -shared -Wl,-soname,libfrisket.so.0 -Wl,--version-script=ipc/client/exports.map \
	    $(if $(SANITIZE),,-z defs) $(filter %.o,$^) $(shell pkg-config --libs libcjson)
	@ln -sf libfrisket.so $@.0

$(BUILD)/frisket.h: ipc/client/frisket.h
	@cp $< $@

$(BUILD)/examples/%: $(call objects,ipc/client/examples/%.c) $(BUILD)/libfrisket.so
	@mkdir -p $(@D)
	@echo "  LINK  $@"
	@$(LINK) $< -L$(BUILD) -lfrisket -Wl,-rpath,'$$ORIGIN/..'
