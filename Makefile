# Tools that are no part of Penstock are installed here, once.
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/penstock
LINT_VERSION = v2.15.0
DUCKDB_VERSION = 1.5.6
LINT = $(CACHE)/golangci-lint-$(LINT_VERSION)/golangci-lint
DUCKDB = $(CACHE)/duckdb-$(DUCKDB_VERSION)/duckdb_cli/duckdb

.PHONY: build demo test race cgocheck fuzz lint docs bench clean integration servers

# The binary has the canvas if Node is there to compile it.
build: $(if $(shell command -v npm),canvas)
	go build -o bin/penstock ./cmd/penstock

# The compiler follows a profile, which takes minutes and makes the binary a few percent faster.
PROFILE = cmd/penstock/release.pgo
.PHONY: release profile
release: $(if $(shell command -v npm),canvas)
	go build -pgo=$(PROFILE) -o bin/penstock ./cmd/penstock

.PHONY: canvas canvas-lint canvas-test
canvas: web/static/app/index.html

web/static/app/index.html: web/node_modules/.package-lock.json web/index.html web/vite.config.ts $(shell find web/src web/public)
	cd web && npm run --silent build

canvas-lint: web/node_modules/.package-lock.json
	cd web && npm run --silent lint

# Needs Chromium: on PATH, or named by CHROMIUM.
canvas-test: canvas build
	cd web && npm test --silent

web/node_modules/.package-lock.json: web/package-lock.json
	cd web && npm ci --ignore-scripts

demo: build
	rm -rf demo
	mkdir -p demo/in
	cp examples/sales/sales.csv demo/in/
	bin/penstock run examples/sales/flow.yaml --once --param in=demo/in --param out=demo/out --data demo/data
	@echo
	@echo "The result is in demo/out/sales.csv. It starts:"
	@head -n 5 demo/out/sales.csv

test:
	go test ./...

# The tests start their own servers. Their results depend on programs that Go's test cache cannot see.
integration:
	go run ./cmd/servers -install
	go test -tags integration -p 1 -count 1 -timeout 20m \
		$$(grep -rlE --exclude-dir=node_modules --include='*.go' '^//go:build integration' . | xargs -n 1 dirname | sort -u)

# With no SEED, one is picked and printed.
DURATION ?= 20m
SEED ?= 0
.PHONY: soak
soak:
	go test -C internal/soak -tags soak -timeout 0 -duration $(DURATION) -seed $(SEED)

# Choose with SERVERS="kafka mongo".
servers:
	go build -o bin/servers ./cmd/servers
	exec bin/servers $(SERVERS)

race:
	go test -race -short ./repo/... ./internal/engine/... ./internal/live/... ./records/... ./sqlproc/... ./connectors/...

cgocheck:
	GOEXPERIMENT=cgocheck2 go test -short ./sqlproc/...

FUZZTIME ?= 20s
fuzz:
	grep -r --exclude-dir=node_modules --include='*_test.go' -o '^func Fuzz[A-Za-z]*' . | while IFS=': ' read -r file _ name; do \
		go test "$$(dirname "$$file")" -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) || exit 1; \
	done

lint: $(LINT)
	go vet -tags integration,soak ./...
	$(LINT) run ./...

docs:
	rm -f docs/reference/*.md
	go run ./cmd/gendocs docs/reference

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
RELEASE = penstock-$(VERSION)-$(shell go env GOOS)-$(shell go env GOARCH)
DIST ?= dist
BINARY ?= bin/penstock
.PHONY: dist archive
dist: export GOFLAGS += -ldflags=-s
dist: canvas release
	$(MAKE) archive

# The layout is that of a checkout, so the README's commands work in both.
archive:
	rm -rf $(DIST)/penstock-*
	mkdir -p $(DIST)/$(RELEASE)/bin $(DIST)/$(RELEASE)/deploy
	cp $(BINARY) $(DIST)/$(RELEASE)/bin/penstock
	cp -R README.md docs examples $(DIST)/$(RELEASE)/
	cp deploy/penstock.service deploy/nginx.conf $(DIST)/$(RELEASE)/deploy/
	find $(DIST)/$(RELEASE) \( -name '*_test.go' -o -name examples.go -o -name penstock-data \) -prune -exec rm -r {} +
	cd $(DIST) && tar --owner=0 --group=0 --mode=u+w,go=rX -czf $(RELEASE).tar.gz $(RELEASE) && rm -r $(RELEASE) && sha256sum $(RELEASE).tar.gz > $(RELEASE).tar.gz.sha256

BENCH = go -C bench/benthos build -o $(CACHE)/benthos . && go run ./bench -duckdb $(DUCKDB) -benthos $(CACHE)/benthos

# Choose with WORKLOADS="bulk json".
bench: release $(DUCKDB)
	$(BENCH) $(RUNS:%=-runs=%) $(NIFI:%=-nifi=%) $(NIFI_NARS:%=-nifi-nars=%) $(WORKLOADS)

profile: export SCALE = 0.3
profile: build $(DUCKDB)
	$(BENCH) -runs=1 -nifi=false -profile $(PROFILE) bulk json tiny chain http mongo bridge bridge-sql formats

clean:
	rm -rf bin demo dist web/static/app

$(LINT):
	GOBIN=$(dir $(LINT)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

$(DUCKDB):
	python3 -m pip install --quiet --target $(CACHE)/duckdb-$(DUCKDB_VERSION) duckdb-cli==$(DUCKDB_VERSION)
	chmod +x $@
