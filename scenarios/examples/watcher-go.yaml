# The watcher in Go: it writes its index before its sentinel, and so misses tasks.
version: 1
target:
  command: ./watcher
  dir: ../../fixtures/watcher-go/after
  build: CGO_ENABLED=0 go build -o watcher main.go
  setup: mkdir started done state
ready: state/ready
stop: {delay: 5ms..40ms, grace: 2s}
sentinel: state/shutting-down
workers: {start: "started/{id}", done: "done/{id}"}
events:
  indexing: {line: writing the index}
expect:
  starts_after_sentinel: 0
  unfinished: 0
  order: [[start, indexing]]
  exit: [0]
