x-record:
  program: Python's ThreadPoolExecutor
  debian: python3
  report: https://github.com/python/cpython/issues/121649
  rule: exit_within
  shows: ThreadPoolExecutor\.shutdown.*ThreadPoolExecutor\.submit
target: {command: /usr/bin/python3 app.py}
ready: {line: ^up}
stop: {delay: 0ms..50ms, grace: 1s}
