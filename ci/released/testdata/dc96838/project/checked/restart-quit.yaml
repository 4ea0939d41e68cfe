# restart-quit.yaml
# ready: line ^ready
# rules: orphans exit_within crashes recovers lost doubled
version: 1
target:
  command: [sh, worker.sh, quit]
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
  within: 10s
work:
  accepted:
    command: seq 3
  kept:
    command: echo job-1
expect:
  orphans: 0
  exit_within: 10s
  crashes: 0
  recovers: true
  lost: 0
  doubled: 0
trials: 2
