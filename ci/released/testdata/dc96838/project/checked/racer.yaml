# racer.yaml
# ready: file ready
# rules: orphans exit_within leftovers crashes
version: 1
target:
  command: [./racer]
  dir: /srv/app/racer
  build: cc -g -o racer racer.c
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
  crashes: 0
trials: 100
