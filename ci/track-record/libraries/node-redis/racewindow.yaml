x-record:
  program: node-redis
  debian: node-redis
  needs: [redis-server]
target: {command: env NODE_PATH=/usr/share/nodejs node app.js}
services:
  - {command: "redis-server --bind 127.0.0.1 --save ''", ready: {line: Ready to accept}}
ready: {line: ^up}
stop: {delay: 0ms..80ms, grace: 1s}
workers:
  start: {line: '^sent (?P<id>\d+)'}
  done: {line: '^answered (?P<id>\d+)'}
expect: {unfinished: 0} # quit waits for the commands before it
