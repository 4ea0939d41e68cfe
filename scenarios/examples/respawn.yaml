# A respawn during shutdown: Node checks its flag before an await, and spawns after it.
version: 1
target:
  command: node supervisor.js
  dir: ../../fixtures/respawn/after
  setup: mkdir started
ready: ready
stop: {delay: 0ms..60ms, grace: 1s}
sentinel: stopping
workers: {start: "started/{id}"}
expect: {starts_after_sentinel: 0, exit: [0]}
