x-record:
  program: generic-pool
  debian: node-generic-pool
  needs: [redis-server]
target: {command: env NODE_PATH=/usr/share/nodejs node app.js}
services:
  - {command: "redis-server --bind 127.0.0.1 --save ''", ready: {line: Ready to accept}}
ready: {line: ^up}
stop: {delay: 0ms..60ms, grace: 1s}
