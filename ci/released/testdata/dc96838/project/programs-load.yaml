programs:
  web: {command: python3 -S server.py, dir: server, ready: {http: "http://localhost:8080/ready"}}
  idle: {command: sh idle.sh, dir: actors, needs: [web], ready: {line: ^ready}}
load:
  - {http: "http://localhost:8080/orders/{id}", concurrency: 2}
  - {http: "http://localhost:8080/slow", concurrency: 1}
stop: {as: kubernetes, delay: 300ms, lag: 150ms}
expect: {dropped_requests: 0}
trials: 2
