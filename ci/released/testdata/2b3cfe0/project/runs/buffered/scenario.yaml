format: 1
version: 1
target:
  command: [python3, printer.py]
  dir: /srv/app/printer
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
  line: stopping
expect:
  orphans: 0
  exit_within: 10s
trials: 2
