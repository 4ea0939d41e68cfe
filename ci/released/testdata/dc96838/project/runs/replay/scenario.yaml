format: 1
version: 1
target:
  command: [./queue]
  dir: /srv/app/queue
  build: CGO_ENABLED=0 go build -trimpath -o queue main.go
ready:
  line: ^ready
stop:
  signal: TERM
  to: process
  delay: 0s..20ms
  grace: 5s
  settle: 100ms
  pid1: false
expect:
  orphans: 0
  exit_within: 5s
  crashes: 0
trials: 2
