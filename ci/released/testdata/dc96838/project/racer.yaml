target: {command: ./racer, dir: racer, build: cc -g -o racer racer.c}
ready: ready
stop: {delay: 0ms..100ms}
expect: {leftovers: app.lock}
