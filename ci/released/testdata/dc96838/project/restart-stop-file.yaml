target: {command: sh worker.sh plain, dir: worker, setup: mkdir done}
ready: {line: ^ready}
stop: {file: stop.flag}
sentinel: {line: ^stopping}
restart: {until: {line: ^drained}}
trials: 2
