target: {command: sh app.sh deaf, dir: shell}
ready: ready
stop: {command: "echo asking; false", grace: 200ms}
sentinel: stopping
trials: 2
