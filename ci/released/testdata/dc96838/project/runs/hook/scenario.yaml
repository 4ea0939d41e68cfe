format: 1
version: 1
target:
  command: [sh, app.sh, unheard]
  dir: /srv/app/shell
ready:
  file: ready
stop:
  as: [kubernetes]
  signal: TERM
  to: process
  delay: 0s..20ms
  again: 5ms
  grace: 30s
  settle: 100ms
  pid1: true
  pre_stop: echo leaving; exit 4
sentinel:
  line: ^bye
expect:
  orphans: 0
  exit_within: 30s
  crashes: 0
trials: 2
