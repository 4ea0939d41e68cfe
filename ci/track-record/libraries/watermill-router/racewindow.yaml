x-record:
  program: watermill's Router
  module: github.com/ThreeDotsLabs/watermill
  budget: 2m
target:
  command: ./driver
  build: go build -o driver .
ready: {line: ^up}
stop: {delay: 0ms..20ms, grace: 1s}
sentinel: {line: ^stopped}
workers:
  start: {line: '^start (?P<id>\d+)'}
expect:
  starts_after_sentinel: 0 # no handler runs once Close has returned nil
  exit: [0]
