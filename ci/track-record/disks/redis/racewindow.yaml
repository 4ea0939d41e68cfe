x-record:
  program: Redis
  debian: redis-server
  trials: 15
  budget: 2m
  settings:
    - {title: appendfsync always}
    - {title: appendfsync no, flags: [--set, target.env.FSYNC=no]}
    - {title: appendfsync always on a full disk, flags: [--as, full-disk]}
target:
  command: sh -c 'exec redis-server --appendonly yes --appendfsync $FSYNC --save ""'
  env: {FSYNC: always}
  finishes: false
ready: {line: Ready to accept}
load: {command: sh client.sh}
stop: {as: power-cut, delay: 50ms..150ms, grace: 1s}
restart: {within: 3s, watch: 0s}
work:
  accepted: {command: cat acknowledged 2> /dev/null || true}
  kept: {command: sh list.sh}
