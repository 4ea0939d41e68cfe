format: 1
version: 1
target:
  command: [sh, app.sh, deaf]
  dir: /srv/app/shell
ready:
  file: ready
stop:
  command: echo asking; false
  to: process
  delay: 0s..20ms
  grace: 200ms
  settle: 100ms
  pid1: false
sentinel:
  file: stopping
expect:
  orphans: 0
  exit_within: 200ms
  crashes: 0
trials: 2
