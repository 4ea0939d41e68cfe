x-record:
  program: puma
  debian: puma
  seen_in: bullseye
  fixed_in: bookworm
  report: https://github.com/puma/puma/issues/2337
  rule: keeps_serving
  shows: answered 500 # Unable to add work while shutting down
  trials: 80
  budget: 0s
target: {command: "puma --bind tcp://127.0.0.1:8080 --workers 2 config.ru"}
ready: {line: Worker 1 .*booted}
load: {http: "http://127.0.0.1:8080/"}
reload: {signal: USR2, watch: 300ms} # a hot restart
