# Check, then act, in a server under load: Go checks a flag, reads a folder, and then starts a
# job. Its handlers read the same folder, on any thread.
version: 1
target:
  command: ./dispatcher
  dir: ../../fixtures/dispatcher/after
  build: CGO_ENABLED=0 go build -o dispatcher main.go
  setup: mkdir queue started && touch queue/job
ready: {tcp: 8080}
load: {http: "http://127.0.0.1:8080/"}
stop: {delay: 0ms..20ms, grace: 10s}
sentinel: stopping
workers: {start: "started/{id}"}
expect: {starts_after_sentinel: 0, exit: [0]}
