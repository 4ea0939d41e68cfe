# stale.yaml
# ready: file ready
# rules: window orphans exit_within crashes
version: 1
target:
  command: [sh, app.sh, plain]
  dir: /srv/app/shell
  setup: touch stopping
ready:
  file: ready
stop:
  signal: TERM
  to: process
  delay: 0s..20ms
  grace: 10s
  settle: 100ms
  pid1: false
sentinel:
  file: stopping
expect:
  orphans: 0
  exit_within: 10s
  crashes: 0
trials: 2
