# libfrisket and its examples. The main Makefile includes this.

$(BUILD)/libfrisket.so: $(call objects,$(CLIENT_SOURCES)) $(COMMON)
	@echo "  LINK  $@"
	@$(LINK) -shared -Wl,-soname,libfrisket.so.0 $^ $(LIBS)
	@ln -sf libfrisket.so $@.0

$(BUILD)/frisket.h: ipc/client/frisket.h
	@cp $< $@

$(BUILD)/examples/%: $(call objects,ipc/client/examples/%.c) $(BUILD)/libfrisket.so
	@mkdir -p $(@D)
	@echo "  LINK  $@"
	@$(LINK) $< -L$(BUILD) -lfrisket -Wl,-rpath,'$$ORIGIN/..'
