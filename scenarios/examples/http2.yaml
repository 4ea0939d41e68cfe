# HTTP/2 has GOAWAY to say which requests will still be answered. Without it, all are lost.
version: 1
target:
  command: node server.js
  dir: ../../fixtures/http2/after
ready: {tcp: 8080}
load: {http: "http://127.0.0.1:8080/", connections: http2}
stop: {delay: 400ms..500ms, grace: 2s}
expect:
  dropped_requests: 0
  order: [[signal, goaway]]
trials: 10
