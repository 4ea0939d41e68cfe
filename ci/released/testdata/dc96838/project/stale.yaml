target: {command: sh app.sh plain, dir: shell, setup: touch stopping}
ready: ready
sentinel: stopping
trials: 2
