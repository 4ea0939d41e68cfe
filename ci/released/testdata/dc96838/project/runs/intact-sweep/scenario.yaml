format: 1
version: 1
target:
  command: [sh, saver.sh, "0"]
  dir: /srv/app/saver
stop:
  signal: KILL
  to: all
  grace: 10s
  settle: 100ms
  pid1: false
expect:
  orphans: 0
  exit_within: 10s
  crashes: 0
  intact:
    - replaced: true
trials: 100
