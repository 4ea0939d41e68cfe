# Workers that write their own markers, dated by their forks. With
# --set workers.dated_by=marker, even the fixed twin seems to start them late.
version: 1
target:
  command: bash watcher.sh
  dir: ../../fixtures/own-markers/after
  setup: mkdir started
ready: ready
stop: {delay: 1ms..20ms, grace: 2s}
sentinel: stopping
workers: {start: "started/{id}", dated_by: fork}
expect: {starts_after_sentinel: 0}
