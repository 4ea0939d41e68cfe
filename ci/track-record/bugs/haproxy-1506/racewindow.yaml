x-record:
  program: HAProxy
  debian: haproxy
  report: https://github.com/haproxy/haproxy/issues/1506
  rule: keeps_serving
  shows: closed a kept connection
  trials: 20
  budget: 0s
target: {command: haproxy -W -db -f haproxy.cfg}
load: {http: "http://127.0.0.1:8080/", body: x, connections: keep-alive} # as a load balancer sends them
reload: {signal: USR2}
