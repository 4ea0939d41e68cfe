target: {command: sh slow.sh, dir: worker, setup: mkdir done}
ready: {line: ^ready}
restart: {within: 400ms}
work:
  accepted: {command: seq 100}
  kept: {file: "done/{id}"}
trials: 1
