# A service that acknowledges an order before PostgreSQL has committed it.
version: 1
target:
  command: /usr/bin/python3 orders.py
  dir: ../../fixtures/early-ack/after
services:
  - user: postgres   # which will not run as root; as anyone else, this can go
    env: {PGDATA: /tmp/pg}
    build: |
      cd /usr/lib/postgresql/*/bin && ./initdb --no-sync --auth trust --username postgres &&
      echo 'create table orders (id int)' | ./postgres --single postgres
    command: sh -c 'exec /usr/lib/postgresql/*/bin/postgres -k /tmp'
    ready: {line: ready to accept connections}
ready: {tcp: 8080}
load: {http: "http://127.0.0.1:8080/orders/{id}", method: POST, concurrency: 2}
stop: {delay: 20ms..120ms}
work:
  kept: {command: psql -h localhost -U postgres -Atc 'select id from orders'}
# Both twins exit at once on TERM. A request that got no answer was not acknowledged, so it is no loss.
expect: {lost: 0, doubled: 0, dropped_requests: 2}
trials: 20
