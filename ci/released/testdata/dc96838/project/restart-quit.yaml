target: {command: sh worker.sh quit, dir: worker, setup: mkdir done}
ready: {line: ^ready}
restart: true
work:
  accepted: {command: seq 3}
  kept: {command: echo job-1}
trials: 2
