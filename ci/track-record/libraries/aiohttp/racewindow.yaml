x-record:
  program: aiohttp
  debian: python3-aiohttp
  trials: 30
  budget: 2m
target: {command: /usr/bin/python3 app.py}
ready: {line: ^up}
stop: {delay: 0ms..80ms, grace: 3s}
workers:
  start: {line: '^start (?P<id>\d+)'}
  done: {line: '^done (?P<id>\d+)'}
expect: {unfinished: 0} # run_app runs the end of each clean-up context
