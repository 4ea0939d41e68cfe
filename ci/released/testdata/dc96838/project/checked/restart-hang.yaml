# restart-hang.yaml
# ready: line ^ready
# rules: orphans exit_within crashes recovers
version: 1
target:
  command: [./faulty, hang-again]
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
restart:
  within: 500ms
expect:
  orphans: 0
  exit_within: 300ms
  crashes: 0
  recovers: true
trials: 2
