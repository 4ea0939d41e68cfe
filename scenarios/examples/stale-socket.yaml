# A server whose socket file, if its shutdown is cut short, blocks its next start.
version: 1
target:
  command: python3 -S server.py
  dir: ../../fixtures/stale-socket/after
  finishes: false
ready: {line: ^listening}
stop: {again_signal: KILL, again: 0ms..1ms, delay: 0ms..20ms}
restart: true
expect: {exit: [0, TERM, KILL]}
trials: 20
