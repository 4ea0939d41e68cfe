target: {command: sh app.sh orphans, dir: shell}
ready: ready
stop: {settle: 20ms}
trials: 2
