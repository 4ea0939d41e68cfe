format: 1
version: 1
target:
  command: [./faulty, panic]
  dir: /srv/app/faulty
  build: CGO_ENABLED=0 go build -trimpath -o faulty main.go
ready:
  line: ^ready
stop:
  signal: TERM
  to: process
  delay: 0s..20ms
  grace: 300ms
  settle: 100ms
  pid1: false
expect:
  orphans: 0
  exit_within: 300ms
  crashes: 0
trials: 2
