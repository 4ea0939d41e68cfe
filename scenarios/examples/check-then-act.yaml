# A start after the sentinel: Go checks a flag under a lock, and acts outside it.
version: 1
target:
  command: ./scheduler
  dir: ../../fixtures/check-then-act/after
  build: CGO_ENABLED=0 go build -o scheduler main.go
  setup: mkdir started
ready: ready
stop: {delay: 0ms..50ms, grace: 1s}
sentinel: stopping
workers: {start: "started/{id}"}
expect: {starts_after_sentinel: 0, exit: [0]}
