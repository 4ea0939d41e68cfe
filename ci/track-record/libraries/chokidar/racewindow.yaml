x-record:
  program: chokidar
  debian: node-chokidar
target: {command: env NODE_PATH=/usr/share/nodejs node app.js}
ready: {line: ^up}
stop: {delay: 0ms..80ms, grace: 3s} # once close has settled, nothing of it keeps the loop alive for long
