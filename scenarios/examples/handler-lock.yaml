# A lock that is taken in a handler: Python runs that on the thread which already holds the lock.
version: 1
target:
  command: python3 meter.py
  dir: ../../fixtures/handler-lock/after
ready: {line: ^ready}
stop: {delay: 0ms..50ms, grace: 1s}
