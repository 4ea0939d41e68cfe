target: {command: sh app.sh silent, dir: shell}
ready: ready
expect: {ready_within: 200ms}
trials: 2
