format: 1
version: 1
target:
  command: [./cleaner]
  dir: /srv/app/cleaner
  build: cc -o cleaner cleaner.c
ready:
  file: ready
stop:
  signal: TERM
  to: process
  delay: 0s..100ms
  again: 1s
  grace: 10s
  settle: 100ms
  pid1: false
expect:
  orphans: 0
  exit_within: 10s
  leftovers: [app.lock]
trials: 100
