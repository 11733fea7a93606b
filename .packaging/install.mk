# The Makefile's targets that put kontrak on a system.
PREFIX ?= /usr/local
ZSH_COMPLETIONS ?= share/zsh/site-functions
DEB_PACKAGES := $(BUILD_PACKAGES) dpkg-dev:dpkg-shlibdeps binutils:strip

INSTALLED = $(DESTDIR)$(PREFIX)
MANUAL = README.md LICENSE $(shell find docs scenarios/examples -type f ! -name '.*' ! -name '*.pyc')

# Each is a path under PREFIX, and the command that prints the file.
PRINTED := share/man/man1/kontrak.1:man share/kontrak/kontrak.schema.json:schema \
	share/bash-completion/completions/kontrak:completions:bash \
	$(ZSH_COMPLETIONS)/_kontrak:completions:zsh \
	share/fish/vendor_completions.d/kontrak.fish:completions:fish

.PHONY: install uninstall deb

# The manual keeps the layout of the source tree, so that its links hold.
install:
	@sh .ci/packages install $(BUILD_PACKAGES)
	@$(MAKE) $(PARALLEL) all
	@install -D -m 755 $(BUILD)/kontrak "$(INSTALLED)/bin/kontrak"
	@set -e; for entry in $(PRINTED); do \
		install -D -m 644 /dev/null "$(INSTALLED)/$${entry%%:*}"; \
		$(BUILD)/kontrak $$(echo "$${entry#*:}" | tr : ' ') >"$(INSTALLED)/$${entry%%:*}"; \
	done
	@set -e; for file in $(MANUAL); do install -D -m 644 $$file "$(INSTALLED)/share/doc/kontrak/$$file"; done
	@echo "Installed $(INSTALLED)/bin/kontrak"

uninstall:
	@set -e; for entry in bin/kontrak $(PRINTED); do rm -f "$(INSTALLED)/$${entry%%:*}"; done
	@rm -rf "$(INSTALLED)/share/doc/kontrak" "$(INSTALLED)/share/kontrak"
	@echo "Removed kontrak from $(INSTALLED)"

deb:
	@sh .ci/packages install $(DEB_PACKAGES)
	@$(MAKE) $(PARALLEL) all
	@MAKE='$(MAKE)' sh .packaging/deb.sh $(VERSION) $(BUILD)
