x-record:
  program: tableflip
  module: github.com/cloudflare/tableflip
  needs: [curl]
  report: https://github.com/cloudflare/tableflip/commit/cae714b289e199db5da5f08af861ea65be6232c0
  rule: reloads
  shows: had not left
  missed: true # File.Fd no longer makes such a listener block
  trials: 10
  budget: 0s
target: {command: ./driver, build: go build -o driver .}
ready: server.pid
reload: # one client comes while the successor starts, and then no more
  command: kill -HUP $MAINPID && sleep 0.1 && curl -s http://127.0.0.1:8080/
stop: {grace: 2s}
