# A child that detached itself, and outlives its parent.
version: 1
target:
  command: sh app.sh
  dir: ../../fixtures/detached/after
ready: ready
expect: {orphans: 0}
trials: 10
