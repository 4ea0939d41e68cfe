x-record:
  program: chokidar
  debian: node-chokidar
target: {command: env NODE_PATH=/usr/share/nodejs node app.js}
ready: {line: ^up}
stop: {delay: 0ms..80ms, grace: 1s} # once close has settled, nothing of it keeps the loop alive
