# Installing and packaging. The main Makefile includes this.

.PHONY: install

PREFIX ?= /usr/local
install: $(PROGRAMS)
	install -D -t $(DESTDIR)$(PREFIX)/bin $(BUILD)/frisketd $(BUILD)/frisketctl
	install -D -m 644 $(BUILD)/libfrisket.so $(DESTDIR)$(PREFIX)/lib/libfrisket.so.0
	ln -sf libfrisket.so.0 $(DESTDIR)$(PREFIX)/lib/libfrisket.so
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/include ipc/client/frisket.h
	install -D -m 644 systemd/frisket.sysusers $(DESTDIR)$(PREFIX)/lib/sysusers.d/frisket.conf
	install -d $(DESTDIR)$(PREFIX)/lib/systemd/system
	sed 's|/usr/bin/frisketd|$(PREFIX)/bin/frisketd|' systemd/frisket.service \
	    >$(DESTDIR)$(PREFIX)/lib/systemd/system/frisket.service
