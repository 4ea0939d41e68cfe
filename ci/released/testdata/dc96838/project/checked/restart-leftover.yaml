# restart-leftover.yaml
# ready: file app.lock
# rules: orphans exit_within crashes recovers
version: 1
target:
  command: [sh, locker.sh]
  dir: /srv/app/worker
ready:
  file: app.lock
stop:
  signal: TERM
  to: process
  delay: 0s..20ms
  grace: 10s
  settle: 100ms
  pid1: false
restart:
  within: 300ms
expect:
  orphans: 0
  exit_within: 10s
  crashes: 0
  recovers: true
trials: 2
