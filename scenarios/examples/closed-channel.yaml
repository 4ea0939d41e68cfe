# A send on a closed channel: Go finds its queue open, and it is closed before the send.
version: 1
target:
  command: ./queue
  dir: ../../fixtures/closed-channel/after
  build: CGO_ENABLED=0 go build -o queue main.go
ready: {line: ^ready}
stop: {delay: 0ms..20ms, grace: 1s}
expect: {crashes: 0}
