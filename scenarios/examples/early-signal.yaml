# A signal before the handler: Python announces its pid, and only then handles TERM.
version: 1
target:
  command: python3 service.py
  dir: ../../fixtures/early-signal/after
ready: service.pid
stop: {delay: 0ms..50ms, grace: 1s}
expect: {leftovers: ["*.pid"]}
