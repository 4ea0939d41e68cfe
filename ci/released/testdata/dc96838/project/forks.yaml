target: {command: sh app.sh forks, dir: shell}
ready: ready
stop: {delay: 50ms}
sentinel: stopping
workers: {start: "started/*/{id}", dated_by: fork}
expect: {starts_after_sentinel: 0}
trials: 2
