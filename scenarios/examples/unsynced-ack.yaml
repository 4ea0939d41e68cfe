# A service that acknowledges an order which it has written and not synced. KILL loses none, and a power cut does.
version: 1
target:
  command: python3 orders.py
  dir: ../../fixtures/unsynced-ack/after
load: {http: "http://127.0.0.1:8080/orders/{id}", method: POST, concurrency: 2}
stop: {as: power-cut}
restart: {within: 3s, watch: 0s}
work:
  kept: {line: '^order (?P<id>\d+) taken$', in: ledger}
trials: 15
