# server.close() waits for requests to end, and a stream of events never does.
version: 1
target:
  command: node feed.js
  dir: ../../fixtures/sse/after
ready: {tcp: 8080}
load: {sse: "http://127.0.0.1:8080/events", concurrency: 4}
stop: {delay: 100ms..200ms, grace: 2s}
expect: {cut_streams: 0}
trials: 10
