x-record:
  program: Python's multiprocessing.Event
  debian: python3
  report: https://github.com/python/cpython/issues/126434
  rule: exit_within
  shows: Event\.set.*Event\.is_set
target: {command: /usr/bin/python3 app.py}
ready: {line: ^up}
stop: {delay: 0ms..50ms, grace: 1s}
