# It starts one worker, and only then is ready.
target: {command: "sh -c 'trap \": >stopping; exit\" TERM; : >started-1; : >ready; while :; do sleep 0.001; done'", dir: ../fixtures/detached}
ready: ready
stop: {delay: 0ms}
sentinel: stopping
workers: {start: "started-{id}"}
expect: {starts_after_sentinel: 0}
