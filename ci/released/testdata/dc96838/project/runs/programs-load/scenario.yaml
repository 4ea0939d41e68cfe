format: 1
version: 1
target:
  dir: /srv/app
programs:
  web:
    command: [python3, -S, server.py]
    dir: /srv/app/server
    ready:
      http: http://localhost:8080/ready
  idle:
    command: [sh, idle.sh]
    dir: /srv/app/actors
    ready:
      line: ^ready
    needs: [web]
load:
  - http: http://localhost:8080/orders/{id}
    concurrency: 2
  - http: http://localhost:8080/slow
    concurrency: 1
stop:
  as: [kubernetes]
  delay: 300ms
  lag: 150ms
  skew: 250ms
expect:
  dropped_requests: 0
  orphans: 0
  crashes: 0
trials: 2
