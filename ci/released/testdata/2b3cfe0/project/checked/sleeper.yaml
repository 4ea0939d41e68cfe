# sleeper.yaml
# ready: when the target first goes idle (in a sweep, at exec)
# rules: orphans exit_within
version: 1
target:
  command: [sleep, "600"]
  dir: /srv/app/printer
stop:
  as: [docker]
  signal: TERM
  to: process
  delay: 0s..20ms
  grace: 100ms
  settle: 100ms
  pid1: true
expect:
  orphans: 0
  exit_within: 100ms
trials: 2
---
# sleeper.yaml
# ready: when the target first goes idle (in a sweep, at exec)
# rules: orphans exit_within
version: 1
target:
  command: [sleep, "600"]
  dir: /srv/app/printer
stop:
  as: [systemd]
  signal: TERM
  to: all
  delay: 0s..20ms
  grace: 100ms
  settle: 100ms
  pid1: false
expect:
  orphans: 0
  exit_within: 100ms
trials: 2
---
# sleeper.yaml
# ready: when the target first goes idle (in a sweep, at exec)
# rules: orphans exit_within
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
