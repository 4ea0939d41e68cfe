format: 1
version: 1
target:
  command: [./racer]
  dir: /srv/app/racer
  build: cc -o racer racer.c
ready:
  file: ready
stop:
  signal: TERM
  to: process
  delay: 0s..100ms
  grace: 10s
  settle: 100ms
  pid1: false
sentinel:
  file: stopping
events:
  worked:
    file: worked
expect:
  orphans: 0
  exit_within: 10s
  order:
    - [sentinel, worked]
trials: 100
