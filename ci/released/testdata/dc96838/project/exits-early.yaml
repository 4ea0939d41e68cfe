target: {command: sh app.sh early, dir: shell}
ready: ready
stop: {delay: 0ms}
trials: 2
