# A server that waits for its clients to hang up, which kept connections never do.
version: 1
target:
  command: python3 orders.py
  dir: ../../fixtures/keep-alive/after
ready: {tcp: 8080}
load:
  http: http://127.0.0.1:8080/orders
  method: POST
  headers: {Content-Type: application/json}
  body: '{"order": {id}}'
  status: [201]
  connections: keep-alive
  idle: 2
stop: {delay: 200ms..300ms, grace: 2s}
expect: {dropped_requests: 0, exit: [0]}
trials: 10
