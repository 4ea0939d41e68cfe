x-record:
  program: fasthttp
  module: github.com/valyala/fasthttp
  report: https://github.com/valyala/fasthttp/issues/1190
  rule: exit_within
  shows: '\(\*Server\)\.Shutdown.*\(\*Reader\)\.Peek' # it waits, while a connection waits for its next request
  trials: 20
  budget: 2m
target:
  command: ./driver
  build: go build -o driver .
ready: {tcp: 8080}
load: # one request, on a connection that then stays open
  command: [bash, -c, 'exec 3<>/dev/tcp/127.0.0.1/8080 && printf "GET / HTTP/1.1\r\nHost: x\r\n\r\n" >&3 && exec cat <&3']
stop: {delay: 0ms..50ms, grace: 500ms}
expect: {load_exit: [0, 1, PIPE]} # an idle connection may be closed at any time
