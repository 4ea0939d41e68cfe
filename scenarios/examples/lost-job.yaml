# A worker on Redis that, if it is killed, loses the job that it had taken.
version: 1
target:
  command: python3 -S worker.py
  dir: ../../fixtures/lost-job/after
  setup: redis-cli rpush jobs $(seq 20)
services:
  - {command: redis-server --save "", ready: {tcp: 6379}}
ready: {line: ^ready}
stop: {signal: KILL, delay: 0ms..2ms}
workers: {start: {line: 'took (?P<id>\d+)'}}
restart: {until: {line: ^drained}}
work:
  accepted: {command: seq 20}
  kept: {command: redis-cli lrange results 0 -1}
expect: {lost: 0, doubled: 0}
trials: 30
