format: 1
version: 1
target:
  command: [sh, app.sh, plain]
  dir: /srv/app/shell
services:
  - command: [sh, -c, echo up; sleep 0.2; exit 5]
    ready:
      line: ^up
ready:
  file: ready
stop:
  signal: TERM
  to: process
  delay: 400ms
  grace: 10s
  settle: 100ms
  pid1: false
expect:
  orphans: 0
  exit_within: 10s
  crashes: 0
trials: 2
