x-record:
  program: etcd
  debian: etcd-server
  report: https://github.com/etcd-io/etcd/issues/16596
  rule: recovers
  shows: member/snap/db with \d+ of its 16384|SIGBUS|file size too small
  trials: 20
  budget: 3m
# With no ready, the sweep has the first start, in which the database is made.
target:
  command: etcd --data-dir data --heartbeat-interval 10 --election-timeout 50
  finishes: false
stop: {as: power-cut, delay: 0ms..200ms}
restart: {until: {line: ready to serve client requests}, within: 5s}
