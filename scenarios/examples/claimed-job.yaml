# A job that is claimed across an await: Node's listener sees no current job, and exits.
version: 1
target:
  command: node worker.js
  dir: ../../fixtures/claimed-job/after
ready: {line: ^ready}
stop: {delay: 0ms..50ms, grace: 1s}
expect: {leftovers: [claimed/*]}
