x-record:
  program: watchdog
  debian: python3-watchdog
  budget: 2m
target: {command: /usr/bin/python3 app.py}
ready: {line: ^up}
stop: {delay: 0ms..60ms, grace: 3s}
sentinel: {line: ^stopped}
workers:
  start: {line: '^start (?P<id>\d+)'}
expect: {starts_after_sentinel: 0} # no event is handled once the observer has been joined
