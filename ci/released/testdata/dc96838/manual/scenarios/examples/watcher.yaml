# A bash watcher whose clean-up writes the sentinel late, and so goes on dispatching.
version: 1
target:
  command: bash watcher.sh
  dir: ../../fixtures/watcher/after
  setup: |
    mkdir queue started done state
    i=0; while [ $((i += 1)) -le 200 ]; do echo "task $i" >queue/$i; done
ready: {file: state/ready}
stop:
  delay: 0ms..20ms
  grace: 2s
sentinel: {file: state/shutting-down}
workers:
  start: {file: "started/{id}"}
expect:
  late_starts: 1            # the signal can always land between the check and the start
  starts_after_sentinel: 0
  exit: [0]
trials: 100
