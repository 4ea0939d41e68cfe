target: {command: ./cleaner, dir: cleaner, build: cc -o cleaner cleaner.c}
ready: ready
stop: {delay: 0ms..100ms, again: 1s}
expect: {leftovers: app.lock}
