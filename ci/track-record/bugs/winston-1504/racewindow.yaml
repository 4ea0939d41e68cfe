x-record:
  program: winston
  debian: node-winston
  report: https://github.com/winstonjs/winston/issues/1504
  rule: lost
  shows: not kept
target: {command: env NODE_PATH=/usr/share/nodejs node app.js}
ready: {line: ^up}
stop: {delay: 0ms..80ms, grace: 1s}
work:
  accepted: {line: '^logged (?P<id>\d+)'}
  kept: {line: 'entry (?P<id>\d+)', in: app.log}
expect: {lost: 0}
