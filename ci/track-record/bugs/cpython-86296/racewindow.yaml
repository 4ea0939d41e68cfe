x-record:
  program: Python's asyncio.wait_for
  debian: python3
  fixed_in: trixie
  report: https://github.com/python/cpython/issues/86296
  rule: exit_within
  shows: wait_for
target: {command: /usr/bin/python3 app.py}
ready: {line: ^up}
stop: {delay: 0ms..60ms, grace: 1s}
