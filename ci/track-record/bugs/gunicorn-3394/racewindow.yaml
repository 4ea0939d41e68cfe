x-record:
  program: gunicorn
  debian: gunicorn
  seen_in: trixie
  fixed_in: bookworm # the release before the bug came
  report: https://github.com/benoitc/gunicorn/issues/3394
  rule: keeps_serving
  shows: had accepted, and not yet read
  trials: 20
  budget: 0s
target: {command: "gunicorn --bind 127.0.0.1:8080 --worker-class gthread --workers 2 app:app"}
load: {http: "http://127.0.0.1:8080/"}
reload: {signal: HUP}
stop: {delay: 300ms..400ms}
