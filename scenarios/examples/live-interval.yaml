# An interval that blocks the exit: Node closes its server, and its timer keeps the loop alive.
version: 1
target:
  command: node reporter.js
  dir: ../../fixtures/live-interval/after
ready: {line: ^ready}
stop: {delay: 0ms..20ms, grace: 1s}
