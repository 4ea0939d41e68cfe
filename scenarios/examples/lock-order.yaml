# A clean-up that lets go of its lock too early, leaves a file and exits with 1.
version: 1
target:
  command: sh app.sh
  dir: ../../fixtures/lock-order/after
ready: ready
sentinel: stopping
events:
  flushed: flushed
  unlocked: {gone: app.lock}
expect:
  order: [[signal, sentinel, flushed, unlocked, exit]]
  within: [{from: flushed, to: unlocked, max: 5s}]
  leftovers: ["*.tmp", "*.lock"]
  exit: [0]
trials: 6
