# A reused WaitGroup: Go calls Add once Wait has returned, so a job starts after the stop.
version: 1
target:
  command: ./runner
  dir: ../../fixtures/reused-waitgroup/after
  build: CGO_ENABLED=0 go build -o runner main.go
  setup: mkdir started
ready: ready
stop: {delay: 0ms..20ms, grace: 1s}
sentinel: stopped
workers: {start: "started/{id}"}
expect: {starts_after_sentinel: 0, exit: [0]}
