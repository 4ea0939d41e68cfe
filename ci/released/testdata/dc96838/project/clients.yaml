target: {command: python3 -S server.py, dir: server}
ready: {http: "http://localhost:8080/ready"}
load:
  - {http: "http://localhost:8080/orders/{id}", connections: keep-alive, concurrency: 2, idle: 1}
  - {http: "http://localhost:8080/slow", concurrency: 1}
  - {sse: "http://localhost:8080/events", concurrency: 1}
  - {command: "sh -c 'echo loading; exec sleep 600'"}
stop: {delay: 100ms..150ms}
expect: {dropped_requests: 0, cut_streams: 0, keeps_serving: 200ms, load_exit: [0]}
trials: 2
