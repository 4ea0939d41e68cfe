format: 1
version: 1
target:
  command: [sh, worker.sh, plain]
  dir: /srv/app/worker
  setup: mkdir done
ready:
  line: ^ready
stop:
  signal: KILL
  to: all
  delay: 0s..20ms
  grace: 10s
  settle: 100ms
  pid1: false
workers:
  start:
    line: took (?P<id>\d+)
  done:
    file: done/{id}
  dated_by: marker
restart:
  within: 10s
work:
  accepted:
    line: took (?P<id>[12])
expect:
  orphans: 0
  exit_within: 10s
  crashes: 0
  recovers: true
  lost: 0
  doubled: 0
trials: 2
