# litter.yaml
# ready: file ready
# rules: orphans exit_within leftovers check crashes
version: 1
target:
  command: [sh, app.sh, litter]
  dir: /srv/app/shell
ready:
  file: ready
stop:
  signal: TERM
  to: process
  delay: 0s..20ms
  grace: 10s
  settle: 100ms
  pid1: false
expect:
  orphans: 0
  exit_within: 10s
  leftovers: ['*.tmp']
  check: echo littered >&2; false
  crashes: 0
trials: 2
