PREFIX ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)

# scripts/install-missing puts Go in build/_go when the machine's is too old.
# With a shell of its own choosing, make looks commands up in the PATH set here.
SHELL := /bin/bash
export PATH := $(CURDIR)/build/_go/bin:$(PATH)
export GOTOOLCHAIN := auto
export CGO_ENABLED := 1

.PHONY: build test test-long test-newest lint bench demo install dist

build:
	@scripts/install-missing build
	go build -buildvcs=false -ldflags '-X main.release=$(VERSION)' -o build/tracker ./cmd/tracker

# The slowest package starts first.
test:
	@scripts/install-missing test
	go test -vet=off -timeout 30m ./cmd/tracker ./...
	go test -vet=off -race ./bench/queue ./internal/proc

# This adds the tests and checks that are too slow for CI, such as the race detector on packages that link SQLite.
test-long:
	@scripts/install-missing test
	go test -tags long -timeout 60m ./...
	go test -timeout 30m -race ./analysis/... ./bench ./bench/queue ./bench/cluster/... ./internal/proc ./reports/web ./store/...
	GOARCH=arm64 CGO_ENABLED=0 go vet ./...

# Debian's newest packages move, so this is no part of CI. RELEASE can name another number.
test-newest:
	@scripts/install-missing test
	@scripts/install-missing newest
	tools=$$(scripts/unpack-newest build/_newest $(RELEASE)) && PATH="$$tools:$$PATH" go test -tags long -timeout 60m ./...

lint:
	@scripts/install-missing build
	@! "$$(go env GOROOT)/bin/gofmt" -l analysis bench cmd corpus counter internal measure pipeline reports store | sed 's/$$/: needs gofmt/' | grep .
	go vet -tags long ./...
	go tool staticcheck -tags long ./...

# ARGS can name other tools and inputs: see docs/performance.md.
BENCH ?= .
bench: build
	@scripts/install-missing test
	set -- $$(scripts/llvm-releases | tail -n 2); go test ./bench/speed -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 0 -args -old-opt opt-$$1 -opt opt-$$2 -clang clang-$$2 $(ARGS)

demo: build
	@scripts/install-missing demo
	set -- $$(scripts/llvm-releases | tail -n 2); build/tracker run --from llvm-$$1 --to llvm-$$2 --html build/demo.html

INSTALL = $(shell mkdir -p '$(DESTDIR)$(PREFIX)/bin' 2>/dev/null && test -w '$(DESTDIR)$(PREFIX)/bin' || echo sudo) install -D
install: build
	@set -- $(INSTALL); [ $$1 != sudo ] || sudo true || { echo 'You can neither write to $(DESTDIR)$(PREFIX) nor use sudo. Try: make install PREFIX=$$HOME/.local' >&2; exit 1; }
	$(INSTALL) build/tracker '$(DESTDIR)$(PREFIX)/bin/tracker'
	for shell in bash zsh fish; do build/tracker completion $$shell >build/completion.$$shell || exit; done
	$(INSTALL) -m 644 build/completion.bash '$(DESTDIR)$(PREFIX)/share/bash-completion/completions/tracker'
	$(INSTALL) -m 644 build/completion.zsh '$(DESTDIR)$(PREFIX)/share/zsh/site-functions/_tracker'
	$(INSTALL) -m 644 build/completion.fish '$(DESTDIR)$(PREFIX)/share/fish/vendor_completions.d/tracker.fish'

dist:
	@scripts/install-missing build
	@scripts/dist '$(VERSION)'
