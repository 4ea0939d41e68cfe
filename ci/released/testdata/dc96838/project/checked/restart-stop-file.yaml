# restart-stop-file.yaml
# ready: line ^ready
# rules: window orphans exit_within crashes recovers
version: 1
target:
  command: [sh, worker.sh, plain]
  dir: /srv/app/worker
  setup: mkdir done
ready:
  line: ^ready
stop:
  file: stop.flag
  to: process
  delay: 0s..20ms
  grace: 10s
  settle: 100ms
  pid1: false
sentinel:
  line: ^stopping
restart:
  until:
    line: ^drained
  within: 10s
expect:
  orphans: 0
  exit_within: 10s
  crashes: 0
  recovers: true
trials: 2
