format: 1
version: 1
target:
  command: [sh, app.sh, early]
  dir: /srv/app/shell
ready:
  file: ready
stop:
  signal: TERM
  to: process
  delay: 0s
  grace: 10s
  settle: 100ms
  pid1: false
expect:
  orphans: 0
  exit_within: 10s
  crashes: 0
trials: 2
