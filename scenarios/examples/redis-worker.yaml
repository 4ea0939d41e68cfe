# A worker that exits between taking a job from Redis and finishing it.
version: 1
target:
  command: bash worker.sh
  dir: ../../fixtures/redis-worker/after
  setup: mkdir started done && redis-cli rpush jobs $(seq 200)
services:
  - {command: redis-server --save "", ready: {tcp: 6379}}
ready: ready
stop: {delay: 100ms..150ms, grace: 2s}
workers: {start: "started/{id}", done: "done/{id}"}
expect:
  unfinished: 0
  check: sh verify.sh
trials: 20
