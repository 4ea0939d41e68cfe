x-record:
  program: gunicorn
  debian: gunicorn
  report: https://github.com/benoitc/gunicorn/issues/1910
  rule: exit_within
  shows: Arbiter\.stop.*SyncWorker\.run_for_one # the arbiter waits for a worker that serves on
  trials: 40
  budget: 5m
target: {command: "gunicorn --bind 127.0.0.1:8080 app:app"}
ready: {line: Listening at} # the arbiter has its handlers, and has yet to fork
stop: {delay: 0ms..20ms, grace: 2s}
