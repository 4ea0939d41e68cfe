target: {command: sh worker.sh plain, dir: worker, setup: mkdir done}
ready: {line: ^ready}
stop: {signal: KILL}
workers: {start: {line: 'took (?P<id>\d+)'}, done: "done/{id}"}
restart: true
work:
  accepted: {line: 'took (?P<id>[12])'}
trials: 2
