format: 1
version: 1
target:
  command: [sh, app.sh, plain]
  dir: /srv/app/shell
ready:
  file: ready
stop:
  signal: TERM
  to: process
  delay: 0s..20ms
  grace: 10s
  settle: 100ms
  pid1: false
work:
  accepted:
    command: "true"
expect:
  orphans: 0
  exit_within: 10s
  check: cat "$RACEWINDOW_ACCEPTED"
  crashes: 0
trials: 2
