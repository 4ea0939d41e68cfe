format: 1
version: 1
target:
  command: [sh, watcher.sh]
  dir: /srv/app/watcher-after
  setup: mkdir started done
  env:
    PLAIN: "007"
    TOKEN: ${API_TOKEN}
services:
  - command: [sh, -c, echo listening; exec sleep 600]
    ready:
      line: listening
ready:
  line: ^up
load:
  command: [sleep, "600"]
stop:
  signal: TERM
  to: process
  delay: 0s..5ms
  grace: 5s
  settle: 20ms
  pid1: false
  pre_stop: "true"
sentinel:
  file: stopping
workers:
  start:
    file: started/{id}
  done:
    file: done/{id}
  dated_by: marker
events:
  bye:
    line: bye
    in: app.log
  saved:
    changed: state
  unlocked:
    gone: app.lock
chaos:
  cpus: 1
  pause: 1ms..2ms
expect:
  window: 4s
  late_starts: 0
  starts_after_sentinel: 0
  starts: 1
  duplicates: 0
  last_start: 4s
  unfinished: 0
  orphans: 0
  exit_within: 4s
  ready_within: 20s
  exit: ["0", SIGTERM]
  leftovers: ['*.lock']
  order:
    - [pre_stop, signal, saved, unlocked, exit]
  within:
    - from: signal
      to: bye
      max: 4s
  check: test -s state
trials: 6
