# Installing and packaging. The main Makefile includes this.

.PHONY: install deb lint-packaging

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
VERSION := $(shell sed -n 's/.*FRISKET_VERSION "\(.*\)"/\1/p' core/base.h)
UNITS := $(wildcard systemd/*.service systemd/*.socket)
MAN_PAGES := $(BUILD)/man/frisketd.8 $(BUILD)/man/frisketctl.1
HELP2MAN = help2man --no-info --source="Frisket $(VERSION)" --version-string=$(VERSION) \
           --section=$(subst .,,$(suffix $@)) --include=$(word 2,$^) --output=$@

$(BUILD)/man/frisketd.8: $(BUILD)/frisketd systemd/frisketd.h2m
	@mkdir -p $(@D)
	$(HELP2MAN) $<

# help2man names the page after the program that it runs.
$(BUILD)/man/frisketctl.1: $(BUILD)/frisketctl systemd/frisketctl.h2m systemd/all-help.sh
	@install -D systemd/all-help.sh $(@D)/frisketctl
	FRISKETCTL=$< $(HELP2MAN) $(@D)/frisketctl

test-programs: $(if $(SANITIZE),,$(MAN_PAGES))

SHARE = $(DESTDIR)$(PREFIX)/share
UNIT_FOLDER = $(DESTDIR)$(PREFIX)/lib/systemd/system
COPY := install -D -m 644

install: $(PROGRAMS) $(MAN_PAGES)
	install -D -t $(DESTDIR)$(PREFIX)/bin $(BUILD)/frisketd $(BUILD)/frisketctl
	$(COPY) $(BUILD)/libfrisket.so $(DESTDIR)$(LIBDIR)/libfrisket.so.0
	ln -sf libfrisket.so.0 $(DESTDIR)$(LIBDIR)/libfrisket.so
	$(COPY) -t $(DESTDIR)$(PREFIX)/include ipc/client/frisket.h
	$(COPY) systemd/frisket.pc.in $(DESTDIR)$(LIBDIR)/pkgconfig/frisket.pc
	sed -i 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|' \
	    $(DESTDIR)$(LIBDIR)/pkgconfig/frisket.pc
	$(COPY) -t $(UNIT_FOLDER) $(UNITS)
	sed -i 's|/usr/bin/frisket|$(PREFIX)/bin/frisket|' $(UNITS:systemd/%=$(UNIT_FOLDER)/%)
	$(COPY) systemd/frisket.sysusers $(DESTDIR)$(PREFIX)/lib/sysusers.d/frisket.conf
	$(COPY) -t $(SHARE)/man/man1 $(filter %.1,$(MAN_PAGES))
	$(COPY) -t $(SHARE)/man/man8 $(filter %.8,$(MAN_PAGES))
	$(COPY) systemd/completion.bash $(SHARE)/bash-completion/completions/frisketctl
	ln -sf frisketctl $(SHARE)/bash-completion/completions/frisketd
	$(COPY) -t $(SHARE)/doc/frisket README.md CHANGELOG.md
	$(COPY) -t $(SHARE)/doc/frisket/docs $(wildcard docs/*.md)
	$(COPY) -t $(SHARE)/doc/frisket/docs/pictures $(wildcard docs/pictures/*)
	$(COPY) -t $(SHARE)/doc/frisket/examples $(wildcard config/examples/*)
	@# It opens no camera that nobody asked for. A home folder's installation leaves /etc alone.
	$(if $(filter /usr% /opt%,$(PREFIX)),test -e $(DESTDIR)/etc/frisket/frisket.json || \
	    $(COPY) config/examples/empty.json $(DESTDIR)/etc/frisket/frisket.json)

DEB_VERSION ?= $(VERSION)
DEB_MAINTAINER ?= Frisket <root@localhost>
DEB_FOLDER ?= $(BUILD)
STAGE = $(abspath $(DEB_FOLDER))/deb-stage
STAGED = $(STAGE)/debian/frisket
STAGED_BINARIES = $(STAGED)/usr/bin/* $(STAGED)/usr/lib/libfrisket.so.0

deb: $(PROGRAMS) $(MAN_PAGES)
	rm -rf $(STAGE)
	@$(MAKE) --no-print-directory install PREFIX=/usr LIBDIR=/usr/lib DESTDIR=$(STAGED)
	strip --strip-unneeded $(STAGED_BINARIES)
	gzip -9n $(STAGED)/usr/share/man/*/*
	install -D -t $(STAGED)/DEBIAN $(addprefix systemd/deb/,postinst prerm postrm)
	$(COPY) -t $(STAGED)/DEBIAN $(addprefix systemd/deb/,conffiles triggers)
	echo "libfrisket 0 frisket" >$(STAGED)/DEBIAN/shlibs
	cd $(STAGED) && find usr -type f -exec md5sum {} + >DEBIAN/md5sums
	cd $(STAGE) && touch debian/control && dpkg-shlibdeps -O $(STAGED_BINARIES) >depends
	sed -e 's/@VERSION@/$(DEB_VERSION)/; s/@MAINTAINER@/$(DEB_MAINTAINER)/' \
	    -e "s/@ARCHITECTURE@/$$(dpkg --print-architecture)/; s/@SIZE@/$$(du -sk $(STAGED) | cut -f1)/" \
	    -e "s/@DEPENDS@/$$(cut -d= -f2- $(STAGE)/depends)/" systemd/deb/control.in >$(STAGED)/DEBIAN/control
	dpkg-deb --root-owner-group --build $(STAGED) $(DEB_FOLDER)
	rm -rf $(STAGE)

lint: lint-packaging
lint-packaging:
	shellcheck --shell=bash systemd/completion.bash
	shellcheck systemd/*.sh systemd/deb/p*
