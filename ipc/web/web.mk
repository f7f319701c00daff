# What frisketctl needs for `web` and `mqtt`. The main Makefile includes this.

$(BUILD)/frisketctl: $(call objects,$(wildcard ipc/web/*.c ipc/mqtt/*.c))
$(BUILD)/frisketctl: LIBS += $(shell pkg-config --libs libmicrohttpd libmosquitto)
