format: 1
version: 1
target:
  command: [sh, saver.sh, "0.1"]
  dir: /srv/app/saver
stop:
  as: [ctrl-c]
  signal: INT
  to: group
  grace: 10s
  settle: 100ms
  pid1: false
restart:
  within: 10s
expect:
  orphans: 0
  exit_within: 10s
  crashes: 0
  recovers: true
  intact:
    - file: state.json
      as: json
    - file: index
    - file: journal
    - file: '*.missing'
trials: 4
