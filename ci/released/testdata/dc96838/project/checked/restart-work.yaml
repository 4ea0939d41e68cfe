# restart-work.yaml
# ready: line ^ready
# rules: window duplicates unfinished orphans exit_within leftovers check crashes recovers lost doubled
version: 1
target:
  command: [sh, worker.sh, chatty]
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
sentinel:
  line: ^stopping
workers:
  start:
    line: took (?P<id>\d+)
  done:
    file: done/{id}
  dated_by: marker
restart:
  until:
    line: ^drained
  within: 10s
work:
  accepted:
    command: seq 3
  kept:
    command: cat results
expect:
  duplicates: 0
  unfinished: 0
  orphans: 0
  exit_within: 10s
  leftovers: [lived]
  check: sort -u results | diff "$RACEWINDOW_ACCEPTED" - >&2
  crashes: 0
  recovers: true
  lost: 0
  doubled: 0
trials: 2
