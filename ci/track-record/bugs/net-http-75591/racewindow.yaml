x-record:
  program: net/http
  module: std
  report: https://github.com/golang/go/issues/75591
  rule: keeps_serving
  shows: dropped a request that it had read
  trials: 20
  budget: 1m
target: {command: ./driver, dir: ../../servers/tableflip, build: go build -o driver .}
ready: server.pid
load: {http: "http://127.0.0.1:8080/"}
reload: {signal: HUP}
