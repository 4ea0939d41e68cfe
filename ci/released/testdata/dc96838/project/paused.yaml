target: {command: sh app.sh chatty, dir: shell}
ready: ready
stop: {delay: 20ms..40ms}
sentinel: stopping
chaos: {pause: 2ms..4ms}
expect: {window: 5s}
trials: 2
