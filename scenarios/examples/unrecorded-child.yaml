# A child forked and not yet recorded: the trap of bash runs between & and $!.
version: 1
target:
  command: bash follow.sh
  dir: ../../fixtures/unrecorded-child/after
ready: ready
stop: {delay: 0ms..50ms, grace: 1s}
expect: {orphans: 0, exit: [0]}
