# A shell that runs its trap only once its foreground command has ended.
version: 1
target:
  command: bash poller.sh
  dir: ../../fixtures/deferred-trap/after
expect: {exit_within: 500ms}
trials: 6
