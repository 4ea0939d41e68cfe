x-record:
  program: PostgreSQL
  debian: postgresql-15
  trials: 15
  budget: 4m
  settings:
    - {title: as it comes}
    - {title: fsync off, flags: [--set, target.env.FSYNC=off]}
    - {title: on a full disk, flags: [--as, full-disk]}
target:
  command: sh -c 'exec postgres -D /tmp/data -k /tmp -c fsync=$FSYNC -c shared_buffers=8MB'
  user: postgres
  env: {FSYNC: "on", PATH: "/usr/lib/postgresql/15/bin:/usr/bin:/bin"}
  finishes: false
services:
  - user: postgres # it is there for its build, which makes the database once
    build: >
      initdb -D /tmp/data --no-sync --auth trust --wal-segsize 1 &&
      echo 'create table orders (id int)' | postgres --single -D /tmp/data postgres
    command: sleep infinity
ready: {line: ready to accept connections}
load: {command: sh client.sh}
stop: {as: power-cut, signal: INT, delay: 100ms..200ms}
restart: {within: 3s, watch: 0s}
work:
  accepted: {command: cat acknowledged 2> /dev/null || true}
  kept: {command: sh list.sh}
