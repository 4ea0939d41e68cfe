# server.yaml
# ready: http http://localhost:8080/
# rules: dropped_requests keeps_serving orphans exit_within
version: 1
target:
  command: [python3, server.py]
  dir: /srv/app/server
ready:
  http: http://localhost:8080/
  status: 200
load:
  http: http://localhost:8080/work
  concurrency: 2
stop:
  signal: TERM
  to: process
  delay: 50ms
  grace: 10s
  settle: 100ms
  pid1: false
events:
  open:
    tcp: 8080
  ran:
    exec: server
  shut:
    closed: 8080
expect:
  dropped_requests: 0
  keeps_serving: 1s
  orphans: 0
  exit_within: 10s
trials: 2
