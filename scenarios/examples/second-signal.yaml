# A second signal in clean-up: it raises again, inside the finally of Python.
version: 1
target:
  command: python3 indexer.py
  dir: ../../fixtures/second-signal/after
ready: ready
stop: {delay: 0ms..50ms, again: 0ms..20ms, grace: 1s}
expect: {leftovers: ["*.lock"]}
