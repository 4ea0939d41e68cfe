# A daemon whose pid file, once it was killed, blocks its next start.
version: 1
target:
  command: bash daemon.sh
  dir: ../../fixtures/stale-pid/after
  finishes: false
ready: {line: ^serving}
stop: {signal: KILL}
restart: true
trials: 10
