# Lines that sit in a buffer, and so all seem to come after the signal.
version: 1
target:
  command: python3 worker.py
  dir: ../../fixtures/buffered/after
stop: {delay: 20ms..40ms}
sentinel: {line: ^stopping}
workers: {start: {line: 'start (?P<id>\d+)'}}
expect: {late_starts: 1}
trials: 10
