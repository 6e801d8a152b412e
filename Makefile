# `go install ./cmd/gatekeeper` needs none of this.

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo development)
DIST ?= dist
name := gatekeeper-$(VERSION)-$(shell go env GOOS)-$(shell go env GOARCH)
stage := $(DIST)/$(name)

.PHONY: dist golden bench

# An archive for this platform. Its bin/ and share/ can be copied into a prefix such as /usr/local.
dist:
	rm -rf "$(stage)"
	go build -ldflags '-s -w -X gatekeeper/internal/cli.release=$(VERSION)' -o "$(stage)/bin/gatekeeper" ./cmd/gatekeeper
	go run ./packaging "$(stage)" "$(VERSION)"
	cd "$(stage)/share" && mkdir -p bash-completion/completions zsh/site-functions fish/vendor_completions.d
	cd "$(stage)" && bin/gatekeeper completion bash >share/bash-completion/completions/gatekeeper
	cd "$(stage)" && bin/gatekeeper completion zsh >share/zsh/site-functions/_gatekeeper
	cd "$(stage)" && bin/gatekeeper completion fish >share/fish/vendor_completions.d/gatekeeper.fish
	mkdir "$(stage)/docs" && cp docs/*.md docs/*.png "$(stage)/docs"
	cp -R LICENSE README.md CHANGELOG.md $(wildcard contrib) "$(stage)"
	tar -czf "$(stage).tar.gz" -C "$(DIST)" "$(name)"
	rm -rf "$(stage)"
	@echo "Wrote $(stage).tar.gz"

# Rewrites the golden files of the flags, the JSON and the API. With RELEASE=v1.2.3 it also records
# what this version leaves on disk, for later versions to resume.
golden:
	go test ./e2e -count=1 -run '^TestCompat' -update -release '$(RELEASE)'

# Reproduces the figures in docs/performance.md. ONLY='steps start' keeps to those sections.
bench:
	go run ./bench/all $(ONLY)
