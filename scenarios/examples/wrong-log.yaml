# A log that never moves, while another does.
version: 1
target:
  command: sh app.sh
  dir: ../../fixtures/wrong-log/after
ready: ready
sentinel: {line: stopping, in: app.log}
trials: 10
