# intact-sweep.yaml
# ready: when the target first goes idle (in a sweep, at exec)
# rules: orphans exit_within crashes intact
version: 1
target:
  command: [sh, saver.sh, "0"]
  dir: /srv/app/saver
stop:
  signal: KILL
  to: all
  delay: 0s..20ms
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
