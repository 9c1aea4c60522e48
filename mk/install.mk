# make install, uninstall, dist and deb.
PREFIX  ?= /usr/local
BINDIR  ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR  ?= $(DATADIR)/man
UNITDIR ?= $(PREFIX)/lib/systemd/system

OWN_DATA   = $(DATADIR)/webhook-receiver
MANUAL     = $(DATADIR)/doc/webhook-receiver
COMPLETION = $(DATADIR)/bash-completion/completions/webhook-receiver
SYSUSERS   = $(PREFIX)/lib/sysusers.d/webhook-receiver.conf
TMPFILES   = $(PREFIX)/lib/tmpfiles.d/webhook-receiver.conf
RELEASE    = webhook-receiver-$(VERSION)

# $(call put,FILE,PATH) installs a file, with the folders of this installation filled in.
put = sed -e 's|@BINDIR@|$(BINDIR)|g' -e 's|@DATADIR@|$(DATADIR)|g' $(1) \
      | install -D -m 644 /dev/stdin "$(DESTDIR)$(2)"

.PHONY: install install-program uninstall dist deb

install-program: $(PROGRAM)
	install -D -t "$(DESTDIR)$(BINDIR)" $(PROGRAM)
	install -D -t "$(DESTDIR)$(OWN_DATA)/hooks" $$(find deploy/hooks -maxdepth 1 -type f -executable)
	install -m 644 -t "$(DESTDIR)$(OWN_DATA)/hooks" deploy/hooks/forms.py

install: install-program $(BUILD)/man/webhook-receiver.1 $(BUILD)/man/receiver.conf.5
	install -D -m 644 -t "$(DESTDIR)$(MANDIR)/man1" $(BUILD)/man/webhook-receiver.1
	install -D -m 644 -t "$(DESTDIR)$(MANDIR)/man5" $(BUILD)/man/receiver.conf.5
	find docs -type f -exec install -D -m 644 {} "$(DESTDIR)$(MANUAL)/{}" \;
	install -D -m 644 -t "$(DESTDIR)$(OWN_DATA)/caddy" deploy/caddy/*
	install -D -m 644 -t "$(DESTDIR)$(OWN_DATA)/nginx" deploy/nginx/*
	install -D -m 644 -t "$(DESTDIR)$(UNITDIR)" deploy/systemd/webhook-receiver.socket
	@$(call put,deploy/systemd/webhook-receiver.service.in,$(UNITDIR)/webhook-receiver.service)
	@$(call put,deploy/systemd/receiver.conf.in,$(OWN_DATA)/receiver.conf)
	@$(call put,deploy/systemd/sysusers.conf,$(SYSUSERS))
	@$(call put,deploy/systemd/tmpfiles.conf.in,$(TMPFILES))
	@$(call put,deploy/completion/webhook-receiver.bash,$(COMPLETION))

# Leaves the configuration, the secrets and the events.
uninstall:
	rm -f "$(DESTDIR)$(BINDIR)/webhook-receiver" "$(DESTDIR)$(COMPLETION)" \
	      "$(DESTDIR)$(MANDIR)/man1/webhook-receiver.1" "$(DESTDIR)$(MANDIR)/man5/receiver.conf.5" \
	      "$(DESTDIR)$(UNITDIR)/webhook-receiver.service" "$(DESTDIR)$(UNITDIR)/webhook-receiver.socket" \
	      "$(DESTDIR)$(SYSUSERS)" "$(DESTDIR)$(TMPFILES)"
	rm -rf "$(DESTDIR)$(OWN_DATA)" "$(DESTDIR)$(MANUAL)"

$(BUILD)/man/webhook-receiver.1: deploy/man/make-page $(PROGRAM) deploy/man/webhook-receiver.md
	@mkdir -p $(@D)
	$< $(VERSION) $(@F) $(PROGRAM) >$@

$(BUILD)/man/receiver.conf.5: deploy/man/make-page docs/configuration.md
	@mkdir -p $(@D)
	$< $(VERSION) $(@F) docs/configuration.md >$@

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=$(RELEASE)/ -o $(BUILD)/$(RELEASE).tar.gz HEAD

# debhelper packs what `make install` stages, so nothing is compiled a second time.
DEB_TREE = $(BUILD)/deb/$(RELEASE)
deb:
	@scripts/install-packages.sh build deb
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(DEB_TREE)/staged PREFIX=/usr
	cp -r deploy/debian $(DEB_TREE)
	cp LICENSE $(DEB_TREE)/debian/copyright
	cp deploy/systemd/sysusers.conf $(DEB_TREE)/debian/sysusers
	sed -e 's/@VERSION@/$(VERSION)/' -e "s/@DATE@/$$(date -R -r Makefile)/" \
	    deploy/debian/changelog.in >$(DEB_TREE)/debian/changelog
	cd $(DEB_TREE) && DEB_BUILD_OPTIONS=noautodbgsym dpkg-buildpackage --build=binary --no-sign
	mv $(BUILD)/deb/*.deb $(BUILD)
