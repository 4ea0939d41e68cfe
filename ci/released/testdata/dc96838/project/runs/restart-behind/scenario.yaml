format: 1
version: 1
target:
  command: [sh, slow.sh]
  dir: /srv/app/worker
  setup: mkdir done
ready:
  line: ^ready
stop:
  signal: TERM
  to: process
  delay: 0s..20ms
  grace: 10s
  settle: 100ms
  pid1: false
restart:
  within: 400ms
work:
  accepted:
    command: seq 100
  kept:
    file: done/{id}
expect:
  orphans: 0
  exit_within: 10s
  crashes: 0
  recovers: true
  lost: 0
trials: 1
