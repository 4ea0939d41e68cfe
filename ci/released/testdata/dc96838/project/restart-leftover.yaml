target: {command: sh locker.sh, dir: worker}
ready: app.lock
restart: {within: 300ms}
trials: 2
