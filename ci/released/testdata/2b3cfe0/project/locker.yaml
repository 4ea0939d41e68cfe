target: {command: ./locker, dir: locker, build: cc -o locker locker.c}
ready: ready
stop: {delay: 0ms..100ms}
expect: {leftovers: app.lock}
