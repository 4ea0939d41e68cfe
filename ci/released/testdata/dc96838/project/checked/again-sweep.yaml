# again-sweep.yaml
# ready: file ready
# rules: orphans exit_within leftovers crashes
version: 1
target:
  command: [sh, cleaner.sh]
  dir: /srv/app/shell
ready:
  file: ready
stop:
  as: [systemd-mixed]
  signal: TERM
  to: process
  delay: 50ms
  again: 1s
  grace: 1m30s
  settle: 0s
  pid1: false
events:
  saved:
    changed: state
expect:
  orphans: 1
  exit_within: 1m30s
  leftovers: [app.lock]
  crashes: 0
trials: 100
