format: 1
version: 1
target:
  command: [sh, entrypoint.sh]
  dir: /app/fixtures/entrypoint/after
ready:
  file: ready
stop:
  as: [supervisord]
  signal: TERM
  to: process
  delay: 0s..20ms
  grace: 500ms
  settle: 100ms
  pid1: false
sentinel:
  file: stopping
expect:
  orphans: 0
  exit_within: 500ms
  exit: ["0"]
trials: 6
