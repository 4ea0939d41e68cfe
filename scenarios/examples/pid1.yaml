# A container that takes its whole grace to stop: PID 1 has no handler.
version: 1
target:
  command: python3 app.py
  dir: ../../fixtures/pid1/after
ready: {line: ready}
stop: {as: docker, grace: 500ms}
trials: 10
