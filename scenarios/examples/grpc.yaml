# GracefulStop waits for streams, and does not end them.
version: 1
target:
  command: ./server
  dir: ../../fixtures/grpc/after
  build: CGO_ENABLED=0 go build -o server .
ready: {tcp: 9000}
load:
  - grpc: 127.0.0.1:9000/grpc.health.v1.Health/Check
    body: '{"service": ""}'
    idle: 1
  - grpc: 127.0.0.1:9000/grpc.health.v1.Health/Watch
    concurrency: 2
stop: {delay: 100ms..200ms, grace: 2s}
expect: {dropped_requests: 0, cut_streams: 0}
trials: 10
