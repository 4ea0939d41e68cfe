x-record:
  program: APScheduler
  debian: python3-apscheduler
  report: https://github.com/agronholm/apscheduler/issues/104
  rule: crashes
  shows: JobLookupError
  budget: 2m
target: {command: /usr/bin/python3 app.py}
ready: {line: ^up}
stop: {delay: 0ms..150ms, grace: 2s}
