# A job that is retried, instead of handed back, when the signal interrupts it.
version: 1
target:
  command: bash runner.sh
  dir: ../../fixtures/retry/after
workers: {start: {line: 'start job=(?P<id>\d+)'}}
expect: {starts: 1, duplicates: 0, last_start: 50ms}
trials: 10
