# A race that needs two stalls: a sender that has passed its check, and a close that has passed its wait.
version: 1
target:
  command: ./pool
  dir: ../../fixtures/two-stalls/after
  build: CGO_ENABLED=0 go build -o pool main.go
ready: {line: ^ready}
stop: {delay: 0ms..20ms, grace: 1s}
expect: {crashes: 0}
