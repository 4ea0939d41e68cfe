# A sentinel that is written, but not where it is watched.
version: 1
target:
  command: sh app.sh
  dir: ../../fixtures/wrong-folder/after
ready: ready
sentinel: state/stopping
trials: 10
