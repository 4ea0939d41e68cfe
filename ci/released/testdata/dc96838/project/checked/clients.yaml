# clients.yaml
# ready: http http://localhost:8080/ready
# rules: dropped_requests cut_streams keeps_serving load_exit orphans exit_within crashes
version: 1
target:
  command: [python3, -S, server.py]
  dir: /srv/app/server
ready:
  http: http://localhost:8080/ready
load:
  - http: http://localhost:8080/orders/{id}
    concurrency: 2
    connections: keep-alive
    idle: 1
  - http: http://localhost:8080/slow
    concurrency: 1
  - concurrency: 1
    sse: http://localhost:8080/events
  - command: [sh, -c, echo loading; exec sleep 600]
stop:
  signal: TERM
  to: process
  delay: 100ms..150ms
  grace: 10s
  settle: 100ms
  pid1: false
expect:
  dropped_requests: 0
  keeps_serving: 200ms
  orphans: 0
  exit_within: 10s
  crashes: 0
  cut_streams: 0
  load_exit: ["0"]
trials: 2
