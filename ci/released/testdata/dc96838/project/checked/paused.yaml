# paused.yaml
# ready: file ready
# rules: window orphans exit_within crashes
version: 1
target:
  command: [sh, app.sh, chatty]
  dir: /srv/app/shell
ready:
  file: ready
stop:
  signal: TERM
  to: process
  delay: 20ms..40ms
  grace: 10s
  settle: 100ms
  pid1: false
sentinel:
  file: stopping
chaos:
  pause: 2ms..4ms
expect:
  window: 5s
  orphans: 0
  exit_within: 10s
  crashes: 0
trials: 2
