# clients-http2.yaml
# ready: tcp localhost:8080
# rules: dropped_requests orphans exit_within order crashes
version: 1
target:
  command: [node, h2.js]
  dir: /srv/app/server
ready:
  tcp: 8080
load:
  http: http://localhost:8080/
  concurrency: 2
  connections: http2
stop:
  signal: TERM
  to: process
  delay: 150ms
  grace: 10s
  settle: 100ms
  pid1: false
expect:
  dropped_requests: 0
  orphans: 0
  exit_within: 10s
  order:
    - [signal, goaway, exit]
  crashes: 0
trials: 2
