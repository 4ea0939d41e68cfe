x-record:
  program: gunicorn
  debian: gunicorn
  report: https://github.com/benoitc/gunicorn/issues/2296
  rule: keeps_serving
  shows: closed a kept connection
  trials: 20
  budget: 0s
target: {command: "gunicorn --bind 127.0.0.1:8080 --threads 4 app:app"}
# The report's client keeps its connections, and sends nothing again. That takes a POST here.
load: {http: "http://127.0.0.1:8080/", body: x, connections: keep-alive}
reload: {signal: HUP}
