# programs-sweep.yaml
# stopped as: compose
#   idle: TERM, KILL after 10s; waits for racer
#   racer: TERM, KILL after 10s
# rules: orphans exit_within leftovers stopped_in_use crashes
version: 1
target:
  dir: /srv/app/racer
  build: cc -o racer racer.c
programs:
  idle:
    command: [sh, -c, trap "exit 0" TERM; echo ready; sleep 600 & wait]
    ready:
      line: ^ready
  racer:
    command: [./racer, "300"]
    ready:
      file: ready
    needs: [idle]
stop:
  delay: 0s..600ms
  skew: 250ms
  aim: racer
expect:
  orphans: 0
  leftovers: [app.lock]
  crashes: 0
trials: 100
