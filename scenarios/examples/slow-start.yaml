# A start that hangs on the lock of an instance that was killed.
version: 1
target:
  command: sh app.sh
  dir: ../../fixtures/slow-start/after
  setup: echo 99999 >app.lock
ready: ready
expect: {ready_within: 500ms}
trials: 6
