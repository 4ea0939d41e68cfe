format: 1
version: 1
target:
  command: [sleep, "600"]
  dir: /srv/app/printer
stop:
  as: [ctrl-c]
  signal: INT
  to: group
  delay: 0s..20ms
  grace: 100ms
  settle: 100ms
  pid1: false
expect:
  orphans: 0
  exit_within: 100ms
trials: 2
