x-record:
  program: write-file-atomic
  debian: node-write-file-atomic
  report: https://github.com/npm/write-file-atomic/issues/64
  rule: lost
  shows: state.json` undone|"folder"
  trials: 30
target:
  command: node save.js
  env: {NODE_PATH: /usr/share/nodejs}
  setup: echo 0 > state.json
stop: {as: power-cut}
work:
  accepted: {line: '^saved (?P<id>\d+)'}
  kept: {command: cat state.json}
