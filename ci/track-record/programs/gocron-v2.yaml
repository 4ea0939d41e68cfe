target:
  command: ./driver
  dir: ../drivers
  build: go build -modfile="$VERSIONS.mod" -o driver ./gocron-v2
  env: {VERSIONS: mature}
ready: {line: ^up}
stop: {delay: 0ms..30ms, grace: 1s}
sentinel: {line: ^stopped}
workers:
  start: {line: '^start (?P<id>\d+)'}
expect:
  starts_after_sentinel: 0 # no job runs once Shutdown has returned
  exit: [0]
