# A sentinel left by an earlier run.
version: 1
target:
  command: sh app.sh
  dir: ../../fixtures/stale-sentinel/after
  setup: touch stopping
ready: ready
sentinel: stopping
trials: 10
