GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := bin/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint

# Extra arguments, as in: make test TESTFLAGS='-race -run Snapshot'
TESTFLAGS ?=
BENCHFLAGS ?=
# As in: make torture TORTUREFLAGS='-seed 7 -faults 100'
TORTUREFLAGS ?=
# How long each fuzz target runs.
FUZZTIME ?= 30s
# What dist calls the archives, and where it puts them.
VERSION ?= $(shell git describe --tags --always --dirty)
DIST ?= dist

PACKAGES = $(shell go list ./... | grep -v /tests)
subset = ^($(shell paste -s -d '|' tests/subsets/$(1).txt))$$

.PHONY: compatible build dist install-extension demo test test-all test-race test-version test-browser examples matrix torture shipping bench fuzz lint postgres postgres-or-docker redis chromium

build:
	go build -o bin/replicator ./cmd/replicator

dist:
	scripts/dist "$(VERSION)" "$(DIST)"

install-extension:
	scripts/install-extension

demo: postgres build
	bin/replicator demo

# The end-to-end tests build the binary themselves, so go test's cache would miss a change to it.
test: postgres-or-docker redis
	go test -count=1 -timeout 30m -parallel 4 -short $(TESTFLAGS) ./...

test-all: postgres-or-docker redis
	go test -count=1 -timeout 2h -parallel 4 $(TESTFLAGS) ./...

# These two run the tests of the packages, and those end-to-end tests that a file in tests/subsets names.
test-race: postgres-or-docker redis
	go test -count=1 -timeout 30m -race -short $(TESTFLAGS) $(PACKAGES)
	go test -count=1 -timeout 30m -race -parallel 3 -run '$(call subset,race)' $(TESTFLAGS) ./tests

test-version: postgres-or-docker redis
	go test -count=1 -timeout 30m -short $(TESTFLAGS) ./sql ./logical ./internal/database/...
	go test -count=1 -timeout 30m -parallel 4 -run '$(call subset,version)' $(TESTFLAGS) ./tests

# The daemon's pages, in headless Chromium.
test-browser: postgres-or-docker chromium
	go test -count=1 -timeout 10m -tags browser -run '^TestChromium' $(TESTFLAGS) ./tests

# The examples that need Python or Node.
examples:
	scripts/examples $(TESTFLAGS)

matrix: postgres redis
	scripts/matrix

# The long run. test-all has a short one.
torture: postgres-or-docker redis
	go test -count=1 -timeout 4h -v ./tests/torture -faults 500 $(TORTUREFLAGS)

# The Compose file, the Dockerfile, the archives and go install. Needs docker-compose and wget, and no Docker engine.
shipping: postgres redis
	go test -count=1 -timeout 30m -tags shipping $(TESTFLAGS) ./tests/shipping

bench: postgres redis
	go run ./tests/bench $(BENCHFLAGS)

# go test fuzzes only one target at a time.
fuzz:
	@set -e; \
	for package in ./decode ./codec; do \
		targets=$$(go test -list '^Fuzz' $$package); \
		for target in $$(echo "$$targets" | grep '^Fuzz'); do \
			echo "$$target"; \
			go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x $$package; \
		done; \
	done

# Fails if a released migration has changed, or an exported Go name has broken.
compatible:
	scripts/compatible

lint: $(GOLANGCI_LINT)
	$(GOLANGCI_LINT) run

postgres postgres-or-docker redis chromium:
	@scripts/ensure $@

$(GOLANGCI_LINT):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
