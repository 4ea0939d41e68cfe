# A lost wake-up: C tests its flag, and the signal comes before pause().
version: 1
target:
  command: ./daemon
  dir: ../../fixtures/lost-wakeup/after
  build: cc -o daemon daemon.c
ready: ready
stop: {delay: 0ms..50ms, grace: 500ms}
expect: {exit: [0]}
