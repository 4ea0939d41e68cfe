target:
  command: ./driver
  dir: ../drivers
  build: go build -modfile="$VERSIONS.mod" -o driver ./gocron
  env:
    VERSIONS: broken
    GOMAXPROCS: 2 # on one core Go has one P, and a thread held at a line would keep it
ready: {line: ^up}
stop: {delay: 0ms..30ms, grace: 1s}
chaos: {cpus: 1}
sentinel: {line: ^stopped}
workers:
  start: {line: '^start (?P<id>\d+)'}
expect:
  starts_after_sentinel: 0 # no job runs once Stop has returned
