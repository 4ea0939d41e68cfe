x-record:
  program: RQ
  debian: python3-rq
  needs: [redis-server]
  trials: 30
  budget: 3m
target: {command: /usr/bin/python3 app.py}
services:
  - {command: "redis-server --bind 127.0.0.1 --save ''", ready: {line: Ready to accept}}
ready: {line: ^up}
stop: {delay: 0ms..80ms, grace: 3s}
work:
  accepted: {command: seq -f job-%g 20}
  kept: {command: "(cat done.log; redis-cli lrange rq:queue:default 0 -1) | grep -o 'job-[0-9]*' | sort -u"}
expect: {lost: 0} # after a warm shutdown, each job is done or still queued
