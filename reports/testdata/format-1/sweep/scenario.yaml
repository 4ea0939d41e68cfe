format: 1
version: 1
target:
  command: [./daemon]
  dir: /app/fixtures/lost-wakeup/before
  build: cc -o daemon daemon.c
ready:
  file: ready
stop:
  signal: TERM
  to: process
  delay: 0s..50ms
  grace: 500ms
  settle: 100ms
  pid1: false
expect:
  orphans: 0
  exit_within: 500ms
  exit: ["0"]
trials: 100
