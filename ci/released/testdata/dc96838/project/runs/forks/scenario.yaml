format: 1
version: 1
target:
  command: [sh, app.sh, forks]
  dir: /srv/app/shell
ready:
  file: ready
stop:
  signal: TERM
  to: process
  delay: 50ms
  grace: 10s
  settle: 100ms
  pid1: false
sentinel:
  file: stopping
workers:
  start:
    file: started/*/{id}
  dated_by: fork
expect:
  starts_after_sentinel: 0
  orphans: 0
  exit_within: 10s
  crashes: 0
trials: 2
