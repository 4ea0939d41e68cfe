# A deadlock at Stop: Go takes two locks in one order as it works, and in the other as it stops.
# It hangs, as Go's deadlock detector is silent in a program that listens for signals.
version: 1
target:
  command: ./batcher
  dir: ../../fixtures/stop-deadlock/after
  build: CGO_ENABLED=0 go build -o batcher main.go
ready: {line: ^ready}
stop: {delay: 0ms..20ms, grace: 300ms}
