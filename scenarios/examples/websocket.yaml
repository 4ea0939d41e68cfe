# A WebSocket that ends with no close frame looks to its client like a fault of the network.
version: 1
target:
  command: node chat.js
  dir: ../../fixtures/websocket/after
ready: {tcp: 8080}
load: {websocket: "ws://127.0.0.1:8080/chat", body: hello, concurrency: 4}
stop: {delay: 100ms..200ms, grace: 2s}
expect: {cut_streams: 0}
trials: 10
