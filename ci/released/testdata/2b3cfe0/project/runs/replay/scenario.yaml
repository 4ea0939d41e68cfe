format: 1
version: 1
target:
  command: [./locker]
  dir: /srv/app/locker
  build: cc -o locker locker.c
ready:
  file: ready
stop:
  signal: TERM
  to: process
  delay: 0s..100ms
  grace: 10s
  settle: 100ms
  pid1: false
expect:
  orphans: 0
  exit_within: 10s
  leftovers: [app.lock]
trials: 2
