# What Kubernetes needs of a server: readiness fails first, the listener closes
# later, and no request is dropped.
version: 1
target:
  command: ./server
  dir: ../../fixtures/server/after
  build: CGO_ENABLED=0 go build -o server main.go
ready: {http: "http://localhost:8080/readyz"}
load: {http: "http://localhost:8080/work", concurrency: 8}
stop: {as: kubernetes, delay: 10ms..50ms}
events:
  unready: {http: "http://localhost:8080/readyz", status: 503}
  closed: {closed: 8080}
expect:
  dropped_requests: 0
  keeps_serving: 400ms
  order: [[signal, unready, closed]]
trials: 10
