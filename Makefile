# Settings of race-window. BEFORE and AFTER are folders, git refs or image:NAME.
SCENARIO ?= scenarios/examples/watcher.yaml
BEFORE   ?= fixtures/watcher/before
AFTER    ?=
N        ?=
RUNTIME  ?= auto
export SCENARIO BEFORE AFTER N RUNTIME

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
LDFLAGS := -s -w -X github.com/racewindow/racewindow/harness/internal/version.stamped=$(VERSION)
ARCHES  ?= $(shell go env GOHOSTARCH)

.PHONY: race-window build probes test lint bench track-record mutants dist clean

race-window: build
	@bin/racewindow compare "$$SCENARIO" --before "$$BEFORE" $${AFTER:+--after "$$AFTER"} $${N:+-n "$$N"} --runtime "$$RUNTIME"

build: probes
	@CGO_ENABLED=0 go build -ldflags '$(LDFLAGS)' -o bin/racewindow ./harness/cmd/racewindow

probes:
	@go run ./harness/internal/probebin/gen harness/internal/probebin/built $(ARCHES)

test: probes
	go tool ginkgo -r --procs=2 --keep-going --timeout=20m --skip-package=ci/track-record

lint:
	go vet ./...
	GOOS=darwin go vet ./harness/cmd/...
	GOARCH=arm64 go vet ./probes/...
	golangci-lint run
	actionlint

bench: build
	go run ./ci/bench $(ONLY)

track-record: build
	go run ./ci/track-record $(ONLY)

mutants:
	go run ./ci/mutants $(ONLY)

dist: ARCHES = amd64 arm64
dist: probes
	ci/dist.sh '$(VERSION)' '$(LDFLAGS)'

clean:
	rm -rf bin dist harness/internal/probebin/built/*.gz
