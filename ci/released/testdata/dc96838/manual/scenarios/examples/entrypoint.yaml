# A wrapper script that takes the signal and does not pass it on.
version: 1
target:
  command: sh entrypoint.sh
  dir: ../../fixtures/entrypoint/after
ready: ready
stop: {as: supervisord, grace: 500ms}
sentinel: stopping
expect: {exit: [0]}
trials: 10
