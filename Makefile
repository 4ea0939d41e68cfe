# Settings of race-window. BEFORE and AFTER are folders, git refs or image:NAME.
SCENARIO ?= scenarios/examples/watcher.yaml
BEFORE   ?= fixtures/watcher/before
AFTER    ?=
N        ?=
RUNTIME  ?= auto
export SCENARIO BEFORE AFTER N RUNTIME

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
LDFLAGS := -s -w -X github.com/racewindow/racewindow/harness/internal/version.stamped=$(VERSION)
# One setting for all builds, so that they share one cache. Only the race detector needs cgo.
export CGO_ENABLED = 0
ARCHES  ?= $(shell go env GOHOSTARCH)

# The specs that `make test` runs. Those labelled slow run once a week.
LABELS  ?= !install && !slow
GINKGO  := RAPID_SEED=1 go tool ginkgo -r --procs=5 --vet=off --keep-going --timeout=20m \
	--label-filter='$(LABELS)' --skip-package=testdata
# The race detector needs gcc. With none, the specs run without it.
RACED_GINKGO = $(if $(shell command -v gcc),CGO_ENABLED=1 $(GINKGO) --race,$(GINKGO))
# With INSTALL=no, `make test` installs no package.
INSTALL ?= yes

.PHONY: race-window build probes tools quick test test-install lint lint-drivers bench track-record mutants fuzz dist clean

race-window: build
	@bin/racewindow compare "$$SCENARIO" --before "$$BEFORE" $${AFTER:+--after "$$AFTER"} $${N:+-n "$$N"} --runtime "$$RUNTIME"

build: probes
	@go build -ldflags '$(LDFLAGS)' -o bin/racewindow ./harness/cmd/racewindow

probes:
	@go run ./harness/internal/probebin/gen harness/internal/probebin/built $(ARCHES)

# What cannot be installed is no error here: its specs are skipped or, with CI=true, fail.
tools:
	@test '$(INSTALL)' = no || .ci/install || true

quick:
	@.ci/quick

test: probes tools
	trap .ci/skipped EXIT; \
	$(GINKGO) ./ci ./reports ./scenarios && \
	$(RACED_GINKGO) ./internal ./probes ./harness && \
	go test ./harness -run '^Example'

test-install:
	go tool ginkgo --label-filter=install ./ci/repo

lint:
	go vet ./...
	GOARCH=arm64 go vet -gcflags='all=-N -l -dwarf=false' ./probes/internal/... ./probes/cmd/...
	golangci-lint run
	cd fixtures/grpc/after && golangci-lint run
	cd fixtures/grpc/before && golangci-lint run
	cd ci/track-record/servers/net-http && golangci-lint run
	test -z "$$(gofmt -l ci/bench ci/track-record)"
	actionlint

# Each driver needs its library, which is too much to fetch for every change.
lint-drivers:
	for module in $$(find ci -name go.mod -not -path "*/testdata/*"); do (cd "$${module%/*}" && golangci-lint run) || exit; done

bench: build
	go run ./ci/bench $(ONLY)

track-record: build
	go run ./ci/track-record $(ONLY)

mutants:
	go run ./ci/mutants $(ONLY)

fuzz:
	go test ./scenarios -run '^$$' -fuzz FuzzParse -fuzztime 1m
	go test ./probes/wire/glob -run '^$$' -fuzz FuzzGlob -fuzztime 30s
	go test ./reports -run '^$$' -fuzz FuzzReadCase -fuzztime 30s
	go test ./probes/internal/debuginfo/symbols -run '^$$' -fuzz FuzzGoProgram -fuzztime 1m -fuzzminimizetime 1s
	go test ./probes/internal/debuginfo/symbols -run '^$$' -fuzz FuzzNativeProgram -fuzztime 1m -fuzzminimizetime 1s
	go test ./probes/internal/debuginfo/symbols -run '^$$' -fuzz FuzzLinkerName -fuzztime 30s -fuzzminimizetime 1s
	go test ./probes/internal/debuginfo/stacks -run '^$$' -fuzz FuzzThreadDump -fuzztime 30s -fuzzminimizetime 1s
	go test ./probes/internal/debuginfo/stacks/cfi -run '^$$' -fuzz FuzzTable -fuzztime 30s -fuzzminimizetime 1s
	go test ./probes/internal/debuginfo/stacks/pylines -run '^$$' -fuzz FuzzLine -fuzztime 30s -fuzzminimizetime 1s
	go test ./probes/internal/trace/runtimes/jvm -run '^$$' -fuzz FuzzBytecode -fuzztime 30s -fuzzminimizetime 1s

dist: ARCHES = amd64 arm64
dist: probes
	ci/dist.sh '$(VERSION)' '$(LDFLAGS)'

clean:
	rm -rf bin dist harness/internal/probebin/built/probe-*
