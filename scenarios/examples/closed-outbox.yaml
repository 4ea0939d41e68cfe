# Check-then-act between threads: Python finds its outbox open, and it is closed before the write.
version: 1
target:
  command: python3 outbox.py
  dir: ../../fixtures/closed-outbox/after
ready: {line: ^ready}
stop: {delay: 0ms..50ms, grace: 1s}
